kind: chore
language: js
prompt: there are leftover .orig files from a merge all over this repo, delete them
files:
  index.js: |
    module.exports = require("./src/origin");
  index.js.orig: |
    module.exports = {};
  src/origin.js: |
    exports.origin = (url) => new URL(url).origin;
  src/origin.js.orig: |
    exports.origin = (url) => url;
  src/util/trim.js: |
    exports.trim = (text) => text.trim();
  src/util/trim.js.orig: |
    exports.trim = (text) => text;
  docs/notes.original.md: |
    The first design notes.
check: |
  assert.deepEqual(fs.readdirSync(".", { recursive: true }).filter((name) => name.endsWith(".orig")), []);
  assert.equal((await import("./index.js")).default.origin("https://a.example/b"), "https://a.example");
  assert.equal((await import("./src/util/trim.js")).default.trim(" a "), "a");
  assert.ok(fs.existsSync("docs/notes.original.md"));
solution:
  - run: find . -name '*.orig' -delete
