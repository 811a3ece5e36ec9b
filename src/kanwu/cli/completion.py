"""`kanwu completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes kanwu's commands and options.

    \b
    ~/.bashrc:                   eval "$(kanwu completion bash)"
    ~/.zshrc:                    eval "$(kanwu completion zsh)"
    ~/.config/fish/config.fish:  kanwu completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "kanwu", "_KANWU_COMPLETE").source())
