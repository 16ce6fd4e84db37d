kind: feature
language: js
prompt: |
  Add a `remove(name)` method to Cart in src/cart.js. It takes that item out of the cart and returns true, or returns
  false if the item isn't there.
files:
  package.json: |
    { "name": "shop", "type": "module", "scripts": { "test": "node --test tests/cart.test.js" } }
  src/cart.js: |
    export class Cart {
      lines = [];

      add(name, price, quantity = 1) {
        const line = this.lines.find((line) => line.name === name);
        if (line) line.quantity += quantity;
        else this.lines.push({ name, price, quantity });
      }

      total() {
        return this.lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
      }
    }
tests:
  tests/cart.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { Cart } from "../src/cart.js";

    test("total", () => {
      const cart = new Cart();
      cart.add("tea", 3, 2);
      cart.add("tea", 3);
      assert.equal(cart.total(), 9);
    });
test: node --test tests/cart.test.js
check: |
  import { Cart } from "./src/cart.js";
  const cart = new Cart();
  cart.add("tea", 3);
  cart.add("jam", 5);
  cart.add("bun", 2, 2);
  assert.deepEqual([cart.remove("egg"), cart.total()], [false, 12]);
  assert.deepEqual([cart.remove("tea"), cart.total()], [true, 9]);
  assert.deepEqual([cart.remove("tea"), cart.total()], [false, 9]);
solution:
  - file: src/cart.js
    replace: "total() {"
    with: |-
      remove(name) {
          const index = this.lines.findIndex((line) => line.name === name);
          if (index >= 0) this.lines.splice(index, 1);
          return index >= 0;
        }

        total() {
