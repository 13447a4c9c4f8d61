"""Shows that lsc can be installed, and logicscript depended on, from a git repository and from the packaged crates.

It works on a copy of the tree as it is now. To be quick it builds without optimisation or default features, and then
reads the packages to see that they hold what those features need.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target" / "packaging"
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"]
METADATA = ["description", "license", "readme", "keywords", "categories", "rust_version"]
# What a crate's folder may have that its package need not.
NOT_PACKAGED = ("tests/", "examples/measure/", "examples/overlap/", "clippy.toml")
# The most that crates.io takes.
LARGEST_PACKAGE = 10 << 20
NOT_IN_THE_LIBRARY = re.compile(r"tokio|async-|smol|futures|mio$|hyper|http|reqwest|ureq|curl|.*sqlite")
INCLUDED_PATH = re.compile(r'(?:include(?:_str|_bytes)?!\(\s*(?:concat!\(\s*)?|#\[path = )"([^"]+)"')

# One profile for every build, so that they share their dependencies. The workspace's own is not in its packages.
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("LSC_")},
    "CARGO_TARGET_DIR": str(TARGET),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}

EMBEDDER = """
[package]
name = "embedder"
edition = "2024"

[dependencies]
logicscript = {source}
serde = {{ version = "1", features = ["derive"] }}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        far = Path(scratch)
        repository = far / "repository"
        copy_the_tree(repository)
        packages = package(repository, far / "packages")
        # Otherwise `cargo install --git` reuses our crates as they were built from an earlier tree, whatever the URL.
        run(repository, "cargo", "clean", "--release", *(f"--package={name}" for name in packages))
        url = repository.as_uri()
        use_lsc(far / "from-git", "--git", url, "lsc-cli")
        embed(far / "from-git", f'{{ git = "{url}" }}', repository / "crates/logicscript")

        # From here on, nothing can come from the repository.
        shutil.rmtree(repository)
        patch(far / "packages", packages)
        run(packages["lsc-cli"], "cargo", "update", "--quiet", "--workspace")
        use_lsc(far / "packages", "--path", str(packages["lsc-cli"]))
        version = packages["logicscript"].name.removeprefix("logicscript-")
        embed(far / "packages", f'"={version}"', packages["logicscript"])


def run(folder: Path, *command: str) -> str:
    began = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"`{' '.join(command)}` failed:\n{done.stdout}{done.stderr}")
    print(f"{time.monotonic() - began:5.0f} s  {' '.join(command)}", flush=True)
    return done.stdout


def require(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(f"error: {problem}")


def copy_the_tree(repository: Path) -> None:
    for name in run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name, follow_symlinks=False)
    run(repository, "git", "init", "--quiet")
    run(repository, "git", "add", "--all", "--force")
    settings = ["-c", "user.name=CI", "-c", "user.email=ci@example.com", "-c", "commit.gpgsign=false"]
    run(repository, "git", *settings, "commit", "--quiet", "--message", "The tree")


def package(repository: Path, into: Path) -> dict[str, Path]:
    """Packages every crate of the workspace, and gives the folder that each is unpacked in."""
    run(repository, "cargo", "fetch", "--locked")
    run(repository, "cargo", "package", "--workspace", "--locked", "--offline", "--no-verify")
    packages = {}
    for crate in json.loads(run(repository, "cargo", "metadata", "--no-deps", "--format-version=1"))["packages"]:
        name, stem = crate["name"], f"{crate['name']}-{crate['version']}"
        for key in METADATA:
            require(crate[key], f"{name} has no {key}; copy the [package] table of another crate")
        archive = TARGET / "package" / f"{stem}.crate"
        require(archive.stat().st_size <= LARGEST_PACKAGE, f"{name} is too large to publish")
        with tarfile.open(archive) as files:
            files.extractall(into, filter="data")
        packages[name] = (into / stem).resolve()
        check_contents(name, Path(crate["manifest_path"]).parent, packages[name])
    return packages


def check_contents(name: str, folder: Path, unpacked: Path) -> None:
    for licence in LICENCES:
        is_there = (unpacked / licence).is_file() and (unpacked / licence).read_bytes() == (ROOT / licence).read_bytes()
        require(is_there, f"{name} lacks {licence}; link to the one at the top from the crate's folder")
    for file in filter(Path.is_file, folder.rglob("*")):
        within = file.relative_to(folder).as_posix()
        require(within.startswith(NOT_PACKAGED) or (unpacked / within).is_file(), f"{name}'s package lacks {within}")
    for file in unpacked.rglob("*.rs"):
        # Unit tests may use the folder of tests.
        code = re.sub(r"#\[cfg\(test\)\]\s*#\[path[^\]]*\]", "", file.read_text(encoding="utf-8"))
        for path in INCLUDED_PATH.findall(code):
            target = (file.parent / path).resolve()
            is_within = target.is_relative_to(unpacked) and target.exists()
            require(is_within, f"{file.relative_to(unpacked.parent)} includes {path}, which is not in its package")


def patch(folder: Path, packages: dict[str, Path]) -> None:
    """Below this folder, the unpacked libraries stand in for the published ones."""
    lines = [f"{name} = {{ path = {json.dumps(str(path))} }}" for name, path in packages.items() if name != "lsc-cli"]
    (folder / ".cargo").mkdir()
    (folder / ".cargo" / "config.toml").write_text("\n".join(["[patch.crates-io]", *lines]), encoding="utf-8")


def use_lsc(folder: Path, *source: str) -> None:
    project = folder / "project"
    project.mkdir(parents=True)
    run(folder, "cargo", "install", "--locked", "--no-default-features", "--root", str(folder), *source)
    lsc = str(folder / "bin" / "lsc")
    for command in ["init", "check", "test"]:
        run(project, lsc, command)
    report = json.loads(run(project, lsc, "run", "overdue", "--dry-run", "--fixtures=overdue/fixtures.json", "--json"))
    require(report["status"] == "done" and report["dry_run"] and report["value"], f"the dry run gave {report}")


def embed(folder: Path, source: str, library: Path) -> None:
    """Builds and runs the library's first example, as a crate of its own."""
    crate = folder / "embedder"
    (crate / "src").mkdir(parents=True)
    (crate / "Cargo.toml").write_text(EMBEDDER.format(source=source), encoding="utf-8")
    shutil.copy(library / "examples" / "connector.rs", crate / "src" / "main.rs")
    shutil.copy(ROOT / "Cargo.lock", crate)

    tree = run(crate, "cargo", "tree", "--target=all", "--prefix=none", "--format={p} {f}").splitlines()
    require(any(line.startswith("lsc-vm ") for line in tree), f"the embedder's dependencies are {tree}")
    unwanted = {line for line in tree if NOT_IN_THE_LIBRARY.match(line.split()[0]) or "arbitrary_precision" in line}
    require(not unwanted, f"with its default features, logicscript brings in {sorted(unwanted)}")
    require("which leaves 500.1" in run(crate, "cargo", "run", "--release"), "the embedder gave a wrong result")


if __name__ == "__main__":
    main()
