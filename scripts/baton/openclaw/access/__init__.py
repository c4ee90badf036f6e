"""Which agents there are, which tools each keeps, and who may message whom."""
