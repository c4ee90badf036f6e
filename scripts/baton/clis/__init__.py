"""One package for each coding CLI, with all that Baton knows of it. A new package is found by itself.

    screen.py     PROFILE, a `terminal.profile.Profile`: its permission flags, and how to read it in a pane
    headless.py   CLI, a `clis.headless.Cli`: how to run it with no screen. It needs the profile's flags.
    acp.py        AGENT, a `clis.acp.Agent`: how to start it as an ACP agent

A package holds the modules for the ways in which its CLI can run. Its folder's name is the plan's "cli".
"""
