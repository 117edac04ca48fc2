"""scripts/need-packages installs all or nothing. A stand-in takes the place of apt."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "need-packages"
# The package `here` is installed, `there` can be had, and `broken` cannot be fetched.
STAND_INS = {
    "dpkg-query": '[ "$3" = here ] && echo installed 2.0',
    "apt-cache": """case $2 in
        absent) echo "  Candidate: (none)";;
        *) echo "  Candidate: 2.0";;
    esac""",
    "apt-get": """case "$*" in
        *--download-only*broken*) exit 100;;
        update | *--download-only*) ;;
        *) echo "$*" >>installed;;
    esac""",
    "sudo": 'exec "$@"',
}

pytestmark = pytest.mark.skipif(not shutil.which("dpkg"), reason="dpkg compares the versions.")


@pytest.fixture
def need(tmp_path):
    for name, code in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / name).chmod(0o755)
    for name in "bash", "dpkg", "sed", "cat", "env":
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(*packages, **variables):
        environment = {"PATH": str(tmp_path), **variables}
        done = subprocess.run(
            [SCRIPT, *packages], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        log = tmp_path / "installed"
        words = log.read_text().split()[1:] if log.exists() else []
        return done, [word for word in words if not word.startswith("--")]

    return run


def test_only_what_is_missing_is_installed(need):
    done, installed = need("here@1.5", "there@2")
    assert (done.returncode, installed) == (0, ["there"])


@pytest.mark.parametrize("package", ["absent", "broken", "here@3", "old@2.1"])
def test_one_package_that_cannot_be_had_stops_all_and_names_the_other_route(need, package):
    done, installed = need("there", package)
    assert (done.returncode, installed) == (1, [])
    assert package.split("@")[0] in done.stderr
    assert "make conda" in done.stderr


def test_a_system_without_apt_is_told_the_packages_and_the_other_route(need, tmp_path):
    (tmp_path / "apt-get").unlink()
    done, _ = need("one@1", "two@2")
    assert done.returncode == 0
    assert "one two" in done.stderr
    assert "make conda" in done.stderr


def test_apt_can_be_left_alone(need):
    done, installed = need("there", "absent", APT="no")
    assert (done.returncode, installed) == (0, [])
