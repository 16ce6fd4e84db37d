kind: bug
language: js
prompt: longestStreak in lib/streak.js gives the wrong answer for some users. Please fix it. Run the tests with npm test
files:
  package.json: |
    { "name": "habits", "type": "module", "scripts": { "test": "node test/streak.js" } }
  lib/streak.js: |
    /** The most days in a row, given the numbers of the days on which a user checked in. */
    export function longestStreak(days) {
      const sorted = [...new Set(days)].sort((a, b) => a - b);
      let best = 0;
      let current = 0;
      let previous = null;
      for (const day of sorted) {
        current = previous !== null && day === previous + 1 ? current + 1 : 1;
        best = Math.max(best, current);
        previous = day;
      }
      return current;
    }
tests:
  test/streak.js: |
    import assert from "node:assert/strict";
    import { longestStreak } from "../lib/streak.js";

    assert.equal(longestStreak([]), 0);
    assert.equal(longestStreak([4, 2, 3, 3]), 3);
    assert.equal(longestStreak([1, 2, 3, 4, 8, 9]), 4);
    console.log("all passed");
test: node test/streak.js
check: |
  import { longestStreak } from "./lib/streak.js";
  assert.equal(longestStreak([20, 9, 10, 11, 1, 2]), 3);
  assert.equal(longestStreak([5, 7, 9]), 1);
  assert.equal(longestStreak([1, 2, 2, 3, 4, 5, 30]), 5);
solution:
  - { file: lib/streak.js, replace: return current, with: return best }
