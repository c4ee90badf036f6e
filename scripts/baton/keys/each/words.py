"""What a batch says to agents and to the user."""

from baton.base.words import Words

say = Words(
    {
        "list_them": (
            "Each thing that you find is then worked on by itself. So list every one on a line of its own, "
            "as `ITEM: ` and its name, with whatever is needed to tell it from the others. "
            "If there are none, write `ITEM: none`.",
            "你列出的每一项之后都会单独处理。请每项单独写一行，写成 `ITEM: ` 加上它的名称，"
            "并带上足以区分它的信息。"
            "如果一项都没有，就写 `ITEM: 无`。",
        ),
        "ask_items": (
            "Also list what you found, each on a line of its own as `ITEM: ` and its name, "
            "or write `ITEM: none`.",
            "另外，请把你找到的每一项单独写一行，写成 `ITEM: ` 加上名称；如果没有，就写 `ITEM: 无`。",
        ),
        "only_this": (
            "This task is for one item of a list. The others are done separately. Its item: {item}",
            "这项任务只处理清单中的一项，其余各项另有安排。本项是：{item}",
        ),
        "file_at": ("The file is at: {path}", "文件位置：{path}"),
        "cannot_travel": (
            "{agent} cannot read files, and {item} is not UTF-8 text of up to 256 KiB, "
            "which could go in its brief.",
            "{agent} 无法读取文件，而 {item} 不是 256 KiB 以内的 UTF-8 文本，没法随任务一起发送。",
        ),
        "many": (
            "{source} has listed {count} items, and each would be a task. The first are: {sample}",
            "{source} 列出了 {count} 项，每项都会是一个任务。前几项是：{sample}",
        ),
        "too_many": (
            "The list has more items than the {most:,} tasks that a run can hold. Split it.",
            "清单的条目超过了一次运行最多 {most:,} 项任务的上限，请拆分。",
        ),
        "none_listed": (
            "The list has no items, so there was nothing to do.",
            "清单里没有任何条目，无需处理。",
        ),
        "no_files": (
            "No file matches {pattern}, so there was nothing to do.",
            "没有文件符合 {pattern}，无需处理。",
        ),
        "unlisted": ("It is no longer on the list.", "它已不在清单中。"),
        "title": ("Left out of a batch", "未处理的条目"),
        "left_out": (
            "{task}: {count} more items were left out, as you chose.",
            "{task}：按你的选择，另有 {count} 项没有处理。",
        ),
        "count": ("{count} items", "{count} 项"),
        "from": ("what {source} lists", "{source} 列出的每一项"),
        "comma": (", ", "、"),
    }
).say
