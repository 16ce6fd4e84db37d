import assert from "node:assert/strict";
import test from "node:test";
import { median } from "./median.mjs";

test("the median of 9, 10 and 100 is 10", () => {
  assert.equal(median([100, 9, 10]), 10);
});
