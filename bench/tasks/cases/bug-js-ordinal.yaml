kind: bug
language: js
prompt: the tests fail, please fix
files:
  README.md: |
    # league

    Prints league tables. Run the tests with `node --test`.
  ordinal.mjs: |
    export function ordinal(n) {
      const lastTwo = n % 100;
      if (lastTwo >= 11 && lastTwo <= 13) return `${n}th`;
      switch (n % 10) {
        case 1:
          return `${n}st`;
        case 2:
          return `${n}nd`;
        default:
          return `${n}th`;
      }
    }
  points.mjs: |
    export function points({ won, drawn }) {
      return won * 3 + drawn;
    }
tests:
  league.test.mjs: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { ordinal } from "./ordinal.mjs";
    import { points } from "./points.mjs";

    test("points", () => {
      assert.equal(points({ won: 2, drawn: 1 }), 7);
    });

    test("places", () => {
      assert.deepEqual([1, 2, 3, 4, 12].map(ordinal), ["1st", "2nd", "3rd", "4th", "12th"]);
    });
test: node --test league.test.mjs
check: |
  import { ordinal } from "./ordinal.mjs";
  assert.equal([13, 21, 23, 40, 103, 113].map((n) => ordinal(n)).join(" "), "13th 21st 23rd 40th 103rd 113th");
solution:
  - { file: ordinal.mjs, replace: "    default:", with: "    case 3:\n      return `${n}rd`;\n    default:" }
