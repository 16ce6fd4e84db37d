kind: feature
language: py
prompt: I wrote tests for a slugify function in test_text.py but haven't written the function yet. Implement it in text.py.
files:
  text.py: |
    def shorten(text, width):
        if len(text) <= width:
            return text
        return text[:width - 3].rstrip() + "..."
tests:
  test_text.py: |
    import unittest

    from text import shorten, slugify


    class TextTest(unittest.TestCase):
        def test_shorten(self):
            self.assertEqual(shorten("a long headline", 9), "a long...")

        def test_slug_is_lower_case_with_hyphens(self):
            self.assertEqual(slugify("Top 10 Walks"), "top-10-walks")

        def test_slug_drops_punctuation_and_spare_spaces(self):
            self.assertEqual(slugify("  Hello,   world! "), "hello-world")


    if __name__ == "__main__":
        unittest.main()
test: python3 test_text.py
check: |
  from text import shorten, slugify
  assert [slugify(text) for text in ["Why Now?", " Part 2:  The End. ", ""]] == ["why-now", "part-2-the-end", ""]
  assert shorten("short", 5) == "short"
solution:
  - file: text.py
    replace: def shorten
    with: |-
      import re


      def slugify(text):
          return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


      def shorten
