kind: bug
language: py
prompt: Some tests are failing. Find the bug and fix it.
files:
  paths.py: |
    def simplify(path):
        """The shortest form of an absolute path."""
        kept = []
        for part in path.split("/"):
            if part == "":
                continue
            if part == "..":
                if kept:
                    kept.pop()
            else:
                kept.append(part)
        return "/" + "/".join(kept)
  sizes.py: |
    def kilobytes(size):
        return f"{size / 1000:.1f} kB"
tests:
  test_paths.py: |
    import unittest

    from paths import simplify


    class SimplifyTest(unittest.TestCase):
        def test_repeated_slashes(self):
            self.assertEqual(simplify("/srv//www/"), "/srv/www")

        def test_parent(self):
            self.assertEqual(simplify("/srv/www/../logs"), "/srv/logs")

        def test_mixed(self):
            self.assertEqual(simplify("/srv/./www/img/.."), "/srv/www")


    if __name__ == "__main__":
        unittest.main()
test: python3 test_paths.py
check: |
  from paths import simplify
  assert [simplify(path) for path in ["/a/./../b", "/./.", "/../.git/x.y/."]] == ["/b", "/", "/.git/x.y"]
solution:
  - { file: paths.py, replace: 'part == ""', with: 'part in ("", ".")' }
