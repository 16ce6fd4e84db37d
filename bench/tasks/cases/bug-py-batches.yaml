kind: bug
language: py
prompt: test_parcels.py has a failing test. The test is right, so fix the code.
files:
  parcels.py: |
    def pack(weights, limit):
        """Put the items into parcels in order. No parcel may weigh more than the limit."""
        parcels = []
        current = []
        load = 0
        for weight in weights:
            if current and load + weight > limit:
                parcels.append(current)
                current = []
                load = 0
            current.append(weight)
            load += limit
        if current:
            parcels.append(current)
        return parcels
tests:
  test_parcels.py: |
    import unittest

    from parcels import pack


    class PackTest(unittest.TestCase):
        def test_nothing(self):
            self.assertEqual(pack([], 10), [])

        def test_items_share_a_parcel(self):
            self.assertEqual(pack([4, 5, 3, 7, 2], 10), [[4, 5], [3, 7], [2]])


    if __name__ == "__main__":
        unittest.main()
test: python3 test_parcels.py
check: |
  from parcels import pack
  assert pack([1, 1, 1, 1, 1], 3) == [[1, 1, 1], [1, 1]]
  assert pack([6, 6, 2], 8) == [[6], [6, 2]]
  assert pack([5], 5) == [[5]]
solution:
  - { file: parcels.py, replace: load += limit, with: load += weight }
