"""The task key `each`: one task for each item of a list, of a file pattern, or that an earlier task found.

The plan's entry stays in the run as the batch's template, and is never sent. When the tasks before it are
done, it makes the tasks ID.1, ID.2... and is hidden. If one of those results changes, the engine starts the
template over like any task, and it then makes only the tasks whose items are new.
"""

from baton.keys.each.key import Each

KEY = Each
