import pytest

from udsr_cli.cli.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Like `udsr`, but in this process, which is quicker."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return command
