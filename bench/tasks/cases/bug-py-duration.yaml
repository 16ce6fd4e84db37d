kind: bug
language: py
prompt: python3 -m unittest fails on this branch. Can you work out why and fix the code?
files:
  timesheet/__init__.py: ""
  timesheet/duration.py: |
    SECONDS = {"h": 3600, "m": 60, "s": 1}


    def parse_duration(text):
        """The seconds in a duration such as 2h or 1m30s."""
        total = 0
        number = 0
        for char in text:
            if char.isdigit():
                number = number * 10 + int(char)
            elif char in SECONDS:
                total = number * SECONDS[char]
                number = 0
            else:
                raise ValueError(f"unexpected {char!r}")
        return total
  timesheet/names.py: |
    def initials(name):
        return "".join(part[0].upper() for part in name.split())
tests:
  tests/__init__.py: ""
  tests/test_duration.py: |
    import unittest

    from timesheet.duration import parse_duration


    class DurationTest(unittest.TestCase):
        def test_one_unit(self):
            self.assertEqual(parse_duration("45s"), 45)

        def test_two_units(self):
            self.assertEqual(parse_duration("1h30m"), 5400)

        def test_unknown_unit(self):
            with self.assertRaises(ValueError):
                parse_duration("3x")
test: python3 -m unittest tests.test_duration
check: |
  from timesheet.duration import parse_duration
  assert [parse_duration(text) for text in ["2h5m7s", "10m10s", "12h", ""]] == [7507, 610, 43200, 0]
solution:
  - { file: timesheet/duration.py, replace: total = number, with: total += number }
