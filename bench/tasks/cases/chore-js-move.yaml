kind: chore
language: js
prompt: Move the .log files in the project root into a new logs/ folder, and add logs/ to .gitignore.
files:
  .gitignore: |
    node_modules/
  logger.js: |
    exports.log = (message) => console.error(message);
  build.log: |
    build finished
  server.log: |
    listening on 3000
  worker 2.log: |
    3 jobs done
check: |
  const logs = { "build.log": "build finished\n", "server.log": "listening on 3000\n", "worker 2.log": "3 jobs done\n" };
  for (const [name, text] of Object.entries(logs)) {
    assert.equal(fs.readFileSync(`logs/${name}`, "utf8"), text);
    assert.ok(!fs.existsSync(name));
  }
  assert.ok(fs.existsSync("logger.js"));
  assert.match(fs.readFileSync(".gitignore", "utf8"), /^node_modules\/$/m);
  assert.match(fs.readFileSync(".gitignore", "utf8"), /^\/?logs\/?$/m);
solution:
  - run: mkdir logs && mv *.log logs && echo logs/ >> .gitignore
