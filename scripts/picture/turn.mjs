// The project in the picture, and what its scripted model does there. The tools run for real.

export const PROMPT = "A coupon makes shipping cheaper too. Fix that, and add a test.";

export const FILES = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test --test-reporter=./dots.js" } }\n',
  "dots.js": `export default async function* (events) {
  let passed = 0;
  for await (const { type, data } of events) {
    if (type === "test:fail") yield \`✗ \${data.name}\\n\`;
    if (type === "test:pass") yield \`✓ \${data.name}\\n\`;
    if (type === "test:pass") passed++;
  }
  yield \`\${passed} passed\\n\`;
}
`,
  "src/money.js": "export const percentOf = (cents, percent) => Math.round((cents * percent) / 100);\n",
  "src/cart.js": `import { percentOf } from "./money.js";

export function total({ items, shipping = 0, coupon }) {
  const goods = items.reduce((sum, item) => sum + item.cents, 0);
  const discount = percentOf(goods + shipping, coupon?.percent ?? 0);
  return goods + shipping - discount;
}
`,
  "test/cart.test.js": `import assert from "node:assert";
import test from "node:test";
import { total } from "../src/cart.js";

for (let count = 0; count < 11; count++)
  test(\`adds up \${count} items\`, () => assert.equal(total({ items: Array(count).fill({ cents: 5 }) }), 5 * count));
`,
};

const NEW_TEST = `import assert from "node:assert";
import test from "node:test";
import { total } from "../src/cart.js";

test("a coupon leaves shipping alone", () => {
  const cart = { items: [{ cents: 2000 }], shipping: 500 };
  assert.equal(total({ ...cart, coupon: { percent: 10 } }), 2300);
});
`;

/** The model's replies, for the project at `root`. */
export function repliesIn(root) {
  const call = (name, input) => ({ name, input });
  const read = (file) => call("Read", { file_path: `${root}/${file}` });
  const edit = call("Edit", {
    file_path: `${root}/src/cart.js`,
    old_string: "percentOf(goods + shipping, coupon?.percent ?? 0);",
    new_string: "coupon ? percentOf(goods, coupon.percent) : 0;",
  });
  return [
    { calls: [call("Grep", { pattern: "coupon" })] },
    { calls: ["src/cart.js", "src/money.js", "test/cart.test.js"].map(read) },
    { text: "The discount is taken from the goods and the shipping together.", calls: [edit] },
    { calls: [call("Write", { file_path: `${root}/test/coupon.test.js`, content: NEW_TEST })] },
    { calls: [call("Bash", { command: "npm test" })] },
    { text: "Fixed: `total` now discounts only the goods. All **12 tests** pass." },
  ];
}
