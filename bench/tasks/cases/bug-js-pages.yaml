kind: bug
language: js
prompt: The test in pages.test.mjs fails. Fix the bug in pages.mjs.
files:
  pages.mjs: |
    export function pageCount(total, perPage) {
      return Math.max(1, Math.ceil(total / perPage));
    }

    export function paginate(items, page, perPage) {
      const pages = pageCount(items.length, perPage);
      const current = Math.min(Math.max(page, 1), pages);
      const start = (current - 1) * perPage;
      return {
        items: items.slice(start, start + perPage - 1),
        page: current,
        hasNext: current < pages,
      };
    }
tests:
  pages.test.mjs: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { paginate } from "./pages.mjs";

    const letters = ["a", "b", "c", "d", "e"];

    test("the first page", () => {
      assert.deepEqual(paginate(letters, 1, 2), { items: ["a", "b"], page: 1, hasNext: true });
    });

    test("the last page", () => {
      assert.deepEqual(paginate(letters, 3, 2), { items: ["e"], page: 3, hasNext: false });
    });
test: node --test pages.test.mjs
check: |
  import { pageCount, paginate } from "./pages.mjs";
  assert.deepEqual(paginate([1, 2, 3, 4, 5, 6, 7], 2, 3), { items: [4, 5, 6], page: 2, hasNext: true });
  assert.deepEqual(paginate([1, 2, 3, 4], 9, 2), { items: [3, 4], page: 2, hasNext: false });
  assert.deepEqual(paginate([], 0, 5), { items: [], page: 1, hasNext: false });
  assert.equal(pageCount(11, 5), 3);
solution:
  - { file: pages.mjs, replace: start + perPage - 1, with: start + perPage }
