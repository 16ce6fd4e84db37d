kind: bug
language: js
prompt: "`node test.js` throws an assertion error. Find the cause and fix it, without changing the test."
files:
  settings.js: |
    function isSection(value) {
      return typeof value === "object" && value !== null && !Array.isArray(value);
    }

    function merge(defaults, overrides) {
      const result = { ...defaults };
      for (const [key, value] of Object.entries(overrides)) {
        if (isSection(value) && isSection(defaults[key])) {
          result[key] = merge(value, defaults[key]);
        } else {
          result[key] = value;
        }
      }
      return result;
    }

    module.exports = { merge };
tests:
  test.js: |
    const assert = require("node:assert/strict");
    const { merge } = require("./settings");

    assert.deepEqual(merge({ debug: false, retries: 3 }, { debug: true }), { debug: true, retries: 3 });
    assert.deepEqual(merge({ server: { host: "localhost", port: 80 } }, { server: { port: 8080 } }), {
      server: { host: "localhost", port: 8080 },
    });
    console.log("ok");
test: node test.js
check: |
  import settings from "./settings.js";
  const defaults = { a: { b: { c: 1, d: 2 }, list: [1, 2] } };
  assert.deepEqual(settings.merge(defaults, { a: { b: { c: 5 }, list: [3] } }), { a: { b: { c: 5, d: 2 }, list: [3] } });
  assert.deepEqual(settings.merge(defaults, { a: null }), { a: null });
  assert.equal(defaults.a.b.c, 1);
solution:
  - { file: settings.js, replace: "merge(value, defaults[key])", with: "merge(defaults[key], value)" }
