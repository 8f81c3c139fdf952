import subprocess

from service.project import project_of


def test_one_name_for_a_repository_its_folders_and_its_worktrees(tmp_path):
    (tmp_path / "garden/src").mkdir(parents=True)
    git = ["git", "-C", tmp_path / "garden", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "first"], ["worktree", "add", "../frost"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert [project_of(tmp_path / each) for each in ("garden", "garden/src", "frost", "home")] == [
        *["garden"] * 3,
        None,
    ]
