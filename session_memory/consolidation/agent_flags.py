"""The flags that make a coding agent's command a plain model.

Left to itself, it saves each prompt in a transcript that no purge reaches, runs the user's hooks, and has tools with
which it could act on instructions in the recorded text.
"""

import re
from collections.abc import Sequence

# Each is a flag and its value, if it has one.
_CLAUDE_CODE = (
    ("--tools", ""),
    ("--strict-mcp-config",),
    ("--settings", '{"disableAllHooks":true}'),
    ("--no-session-persistence",),
)
_CODEX = (
    ("--ephemeral",),
    ("--skip-git-repo-check",),  # else it refuses to run in our empty folder
    ("--disable", "hooks"),
    ("--disable", "shell_tool"),
)

# A program by its name, by its npm package, or by the file that its installer links to.
_ENDING = r"(?:@[^/]*)?(?:\.(?:exe|cmd|bat))?"
_IS_CLAUDE_CODE = re.compile(rf"(?:.*/)?(?:claude(?:-code)?{_ENDING}|claude-code/cli\.js|claude/versions/[^/]+)")
_IS_CODEX = re.compile(rf"(?:.*/)?(?:codex{_ENDING}|codex\.js)")
_IS_LAUNCHER = re.compile(rf"(?:.*/)?(?:npx|npm|pnpx|pnpm|yarn|bunx|bun|node|env|nice|timeout|wsl|cmd){_ENDING}")
# What stands between a launcher and its program: an option, a variable, a number or a subcommand.
_IS_LAUNCHERS_WORD = re.compile(r"-.*|/[a-z]|\w+=.*|[\d.]+[smh]?|exec|dlx|x")
_LAUNCHERS_OPTIONS_WITH_VALUE = ("-p", "--package", "-u", "--unset", "-d", "--distribution")
_IS_OPTION = re.compile(r"--?\w")


def with_agent_flags(words: Sequence[str]) -> list[str]:
    """Return a command with the flags for its agent, less those that it sets itself. Any other is left as it is."""
    place = _place_of_program(words)
    if place is None:
        return list(words)
    program = _plain(words[place])
    arguments = words[place + 1 :]
    start = place + 1
    if _IS_CLAUDE_CODE.fullmatch(program):
        flags = [flag for flag in _CLAUDE_CODE if not _has_option(arguments, flag[0])]
        # Ours go after the `--` of `npm exec PACKAGE -- -p`, and after a prompt, which `--tools` would take for a tool.
        if arguments and not _IS_OPTION.match(arguments[0]):
            start += 1
    elif _IS_CODEX.fullmatch(program) and "exec" in arguments:
        flags = [flag for flag in _CODEX if not _mentions(arguments, flag[-1])]
        start += arguments.index("exec") + 1
    else:
        return list(words)
    added = [word for flag in flags for word in flag]
    return [*words[:start], *added, *words[start:]]


def _place_of_program(words: Sequence[str]) -> int | None:
    """Only the program counts, since `llm -m claude` names a model."""
    for place, word in enumerate(words):
        if _IS_LAUNCHER.fullmatch(_plain(word)):
            continue
        is_value = place > 0 and words[place - 1] in _LAUNCHERS_OPTIONS_WITH_VALUE
        if not is_value and not _IS_LAUNCHERS_WORD.fullmatch(_plain(word)):
            return place
    return None


def _plain(word: str) -> str:
    return word.replace("\\", "/").lower()


def _has_option(arguments: Sequence[str], option: str) -> bool:
    return any(word.partition("=")[0] == option for word in arguments)


def _mentions(arguments: Sequence[str], name: str) -> bool:
    """Codex's features can be set in several ways, such as `--enable hooks` and `-c features.hooks=true`."""
    return any(name in re.split("[.=]", word) for word in arguments)
