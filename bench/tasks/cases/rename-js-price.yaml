kind: rename
language: js
prompt: Rename the function `fmt` to `formatPrice` everywhere.
files:
  package.json: |
    { "name": "till", "type": "module", "scripts": { "test": "node test.js" } }
  src/money.js: |
    export function fmt(cents) {
      return `$${(cents / 100).toFixed(2)}`;
    }
  src/receipt.js: |
    import { fmt } from "./money.js";

    export function receiptLine(name, cents) {
      return `${name}: ${fmt(cents)}`;
    }
  src/offer.js: |
    import { fmt } from "./money.js";

    export function offer(before, after) {
      return `was ${fmt(before)}, now ${fmt(after)}`;
    }
tests:
  test.js: |
    import assert from "node:assert/strict";
    import { offer } from "./src/offer.js";
    import { receiptLine } from "./src/receipt.js";

    assert.equal(receiptLine("tea", 250), "tea: $2.50");
    assert.equal(offer(500, 399), "was $5.00, now $3.99");
test: node test.js
check: |
  import { formatPrice } from "./src/money.js";
  import { offer } from "./src/offer.js";
  assert.equal(formatPrice(7), "$0.07");
  assert.equal(offer(1200, 1000), "was $12.00, now $10.00");
  for (const name of ["money", "receipt", "offer"]) {
    assert.doesNotMatch(fs.readFileSync(`src/${name}.js`, "utf8"), /\bfmt\b/);
  }
solution:
  - { file: src/money.js, replace: fmt, with: formatPrice }
  - { file: src/receipt.js, replace: fmt, with: formatPrice }
  - { file: src/offer.js, replace: fmt, with: formatPrice }
