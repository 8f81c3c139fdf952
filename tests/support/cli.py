from click.testing import CliRunner

from service.cli import commands


def hmr(*arguments, expect=0, typed=None):
    result = CliRunner().invoke(commands, arguments, input=typed, color=True, catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result
