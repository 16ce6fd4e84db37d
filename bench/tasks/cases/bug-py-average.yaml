kind: bug
language: py
prompt: Fix the bug in smoothing.py so that `python3 test_smoothing.py` passes.
files:
  smoothing.py: |
    def mean(values):
        return sum(values) / len(values)


    def moving_average(values, window):
        """The mean of each run of `window` neighbouring values."""
        if window < 1:
            raise ValueError("window must be at least 1")
        averages = []
        for start in range(len(values) - window):
            averages.append(mean(values[start:start + window]))
        return averages
tests:
  test_smoothing.py: |
    from smoothing import moving_average

    assert moving_average([1, 2], 3) == []
    assert moving_average([2, 4, 6, 8], 2) == [3, 5, 7]
    print("ok")
test: python3 test_smoothing.py
check: |
  from smoothing import moving_average
  assert moving_average([3, 6, 9], 3) == [6]
  assert moving_average([5, 1], 1) == [5, 1]
  assert moving_average([0, 3, 6, 3, 0], 3) == [3, 4, 3]
  assert moving_average([], 2) == []
solution:
  - { file: smoothing.py, replace: len(values) - window, with: len(values) - window + 1 }
