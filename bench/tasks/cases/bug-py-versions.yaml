kind: bug
language: py
prompt: |
  CI is red. This is the command it runs:

      python3 tests/check_updates.py

  Get it passing.
files:
  src/updates.py: |
    def parse(version):
        return tuple(int(part) for part in version.split("."))


    def is_newer(version, other):
        return parse(version) > parse(other)


    def outdated(installed, latest):
        """The names of the installed packages that have a newer release."""
        names = []
        for name, version in installed.items():
            if name in latest and is_newer(version, latest[name]):
                names.append(name)
        return sorted(names)
  src/report.py: |
    def bullet_list(names):
        return "\n".join(f"- {name}" for name in names)
tests:
  tests/check_updates.py: |
    import sys
    from pathlib import Path

    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

    from updates import is_newer, outdated

    assert is_newer("1.10.0", "1.9.3")
    found = outdated({"left": "1.2.0", "right": "2.0.0"}, {"left": "1.3.0", "right": "2.0.0"})
    assert found == ["left"], f"expected ['left'], got {found}"
    print("ok")
test: python3 tests/check_updates.py
check: |
  import sys
  sys.path.insert(0, "src")
  from updates import is_newer, outdated
  installed = {"z": "0.9", "a": "1.9", "ahead": "3.0", "private": "1.0"}
  assert outdated(installed, {"z": "1.0", "a": "1.10", "ahead": "2.5"}) == ["a", "z"]
  assert not is_newer("1.0", "1.0") and not is_newer("1.0", "2.0")
solution:
  - {
      file: src/updates.py,
      replace: "is_newer(version, latest[name])",
      with: "is_newer(latest[name], version)",
    }
