kind: bug
language: js
prompt: npm test is failing, can you fix it?
files:
  package.json: |
    { "name": "rooms", "type": "module", "scripts": { "test": "node --test tests/bookings.test.js" } }
  src/bookings.js: |
    function overlaps(a, b) {
      return a.start < b.end || b.start < a.end;
    }

    export function conflicts(bookings, wanted) {
      return bookings.filter((booking) => booking.room === wanted.room && overlaps(booking, wanted));
    }

    export function canBook(bookings, wanted) {
      if (wanted.end <= wanted.start) return false;
      return conflicts(bookings, wanted).length === 0;
    }
  src/labels.js: |
    export function hourLabel(hour) {
      return `${String(hour).padStart(2, "0")}:00`;
    }
tests:
  tests/bookings.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { canBook } from "../src/bookings.js";

    const bookings = [{ room: "oak", start: 9, end: 11 }];

    test("a taken slot is refused", () => {
      assert.equal(canBook(bookings, { room: "oak", start: 10, end: 12 }), false);
    });

    test("a later slot in the same room is free", () => {
      assert.equal(canBook(bookings, { room: "oak", start: 13, end: 14 }), true);
    });

    test("a booking may start as another ends", () => {
      assert.equal(canBook(bookings, { room: "oak", start: 11, end: 12 }), true);
    });
test: node --test tests/bookings.test.js
check: |
  import { canBook } from "./src/bookings.js";
  const free = (room, start, end) => canBook([{ room: "elm", start: 12, end: 15 }], { room, start, end });
  assert.deepEqual([free("elm", 8, 12), free("elm", 15, 16), free("ash", 12, 15)], [true, true, true]);
  assert.deepEqual([free("elm", 13, 14), free("elm", 8, 18), free("ash", 9, 9)], [false, false, false]);
solution:
  - { file: src/bookings.js, replace: "||", with: "&&" }
