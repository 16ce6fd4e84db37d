/** Expands the replacement of sed's `s`, with GNU's `\U`, `\L`, `\E`, `\u` and `\l`. Its source goes into the bundle. */
function withCaseEscapes(replacement, expand) {
  const change = (text, letter) => (/u/i.test(letter) ? text.toUpperCase() : text.toLowerCase());
  let result = "";
  let lasting;
  let once;
  for (const [piece, letter] of replacement.matchAll(/\\([ULEul])|(?:\\[^ULEul]|[^\\]|\\$)+/g)) {
    if (letter === "u" || letter === "l") once = letter;
    else if (letter) lasting = letter === "E" ? undefined : letter;
    else {
      const text = lasting ? change(expand(piece), lasting) : expand(piece);
      result += once ? text.replace(/^./u, (first) => change(first, once)) : text;
      if (text) once = undefined;
    }
  }
  return result;
}

/** A filter's input as bytes, the way src/workspace/shell/bytes.ts carries them, unless it and its operands are text. */
function textOrBytes(latin1, operands, decode) {
  const text = decode(latin1);
  if (operands.join("").isWellFormed() && Buffer.from(text).toString("latin1") === latin1) return text;
  return latin1.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}

/** Adds an error for each missing path to rg's result. As in ripgrep, a match under -q still exits 0. */
function withMissingPaths(result, { missing = [], quiet }) {
  if (missing.length === 0) return result;
  const errors = missing.map((path) => `rg: ${path}: No such file or directory\n`).join("");
  return { ...result, stderr: errors + result.stderr, exitCode: quiet && result.exitCode === 0 ? 0 : 2 };
}

const refuseInOd = (word) =>
  `return{stdout:"",stderr:"od: '"+${word}+"' is not supported. Use -An, -c, -t x1 or -t o1.\\n",exitCode:1}`;

/** Text that identifies a command's file, for the commands that are not defined in the usual way. */
const MARKS = { od: '{name:"od",execute:', jq: 'case"@csv":', bash: "not available in browser environments" };

/** Corrections to just-bash's commands: by command, each faulty piece and its replacement. */
const COMMAND_EDITS = {
  grep: [
    // As GNU grep does, -r reads hidden files and passes links by. A link to `.` would have it go round in circles.
    ['x.name.startsWith(".")', "x.isSymbolicLink"],
    // One argument for each file overflows the stack on a large tree.
    ["P.push(...s)", "for(let file of s)P.push(file)"],
    // Under -r too, a path that is missing is an error, and not a search that found nothing.
    ["else if(l){", "else if(l&&await e.fs.stat(e.fs.resolvePath(e.cwd,s)).catch(I)){"],
    // With no path, -r searches the working folder.
    [
      "if(J.length===0&&e.stdin!==void 0){",
      'if(l&&J.length===0)J.push(".");if(J.length===0&&e.stdin!==void 0){',
    ],
  ],
  // A path that is missing is an error here too.
  rg: [
    ["catch(m){N(m)}}return{files:", "catch(m){N(m);(s.missing??=[]).push(f)}}return{files:"],
    [
      "explicitLineNumbers:s.explicitLineNumbers})",
      `explicitLineNumbers:s.explicitLineNumbers}).then(result=>(${withMissingPaths})(result,s.options))`,
    ],
  ],
  // These two act on a link itself, wherever it leads.
  rm: [["s.fs.stat(n)", "s.fs.lstat(n)"]],
  mv: [
    ["a=await e.fs.stat(o)", "a=await e.fs.lstat(o)"],
    ["y=await F(e.fs,o,n)", 'y=a.isSymbolicLink&&!await e.fs.exists(n)?"different":await F(e.fs,o,n)'],
  ],
  sed: [
    // -i.bak keeps a copy.
    [
      'await t("in-place output write",',
      'let suffix=i.find(word=>word.startsWith("-i"))?.slice(2);suffix&&await e.fs.cp(f,f+suffix);await t("in-place output write",',
    ],
    // An escaped backslash in a replacement stays escaped, so that `\\n` is no line break.
    [String.raw`this.advance()):r+="\\")`, String.raw`this.advance()):r+="\\\\")`],
    [
      "function j(i,e,t){",
      `${withCaseEscapes}function j(i,e,t){return withCaseEscapes(i,piece=>expandPiece(piece,e,t))}function expandPiece(i,e,t){`,
    ],
  ],
  awk: [
    // To name an element makes it, on which `NR==FNR{seen[$0];next}` depends.
    [
      "return ae(e,t.array,n)}async function At",
      't.array==="ARGV"||t.array==="ENVIRON"||xe(e,t.array,n)||ye(e,t.array,n,"");return ae(e,t.array,n)}async function At',
    ],
    // What was never set equals 0.
    [
      "if(vt(n))return It(r,s,n);",
      'let orZero=({type},value,other)=>value===""&&typeof other=="number"&&(type==="variable"||type==="array_access")?0:value;if(vt(n))return It(orZero(t.left,r,s),orZero(t.right,s,r),n);',
    ],
    // length counts the elements of an array.
    [
      "function Je(e,t,n){",
      'function Je(e,t,n){let array=e[0]?.type==="variable"&&t.arrays[Y(t,e[0].name)];if(array)return Object.keys(array).length;',
    ],
    // A function can loop over an array that it was given.
    ['"for-in execution");let n=e.arrays[t.array]', '"for-in execution");let n=e.arrays[Y(e,t.array)]'],
  ],
  // @csv quotes every string, and @tsv escapes whatever could be misread.
  jq: [
    ['return o.includes(",")||', 'return typeof s=="string"||o.includes(",")||'],
    [
      'String(r??"").replace(/\\t/g,',
      String.raw`String(r??"").replace(/\\/g,"\\\\").replace(/\r/g,"\\r").replace(/\t/g,`,
    ],
  ],
  tr: [["let y=T(n.stdin)", `let y=(${textOrBytes})(n.stdin,a,T)`]],
  sort: [["let n=F(s.content)", `let n=(${textOrBytes})(s.content,[],F)`]],
  // It takes -tx1, and refuses what it used to pass over.
  od: [
    [
      'let s="octal",',
      'a=a.flatMap(word=>/^-t./.test(word)?["-t",word.slice(2)]:word==="-v"||word==="-b"?[]:[word]);let s="octal",',
    ],
    ["let r=a[++t];", `let r=a[++t];if(!["x1","c","o1"].includes(r))${refuseInOd('"-t "+r')};`],
    [
      'else(!e.startsWith("-")||e==="-")&&p.push(e)',
      `else if(!e.startsWith("-")||e==="-")p.push(e);else ${refuseInOd("e")}`,
    ],
  ],
  // A variable that is not exported is not in the environment, for printenv either.
  env: [
    ["new Map(i.env)", "new Map(Object.entries(i.exportedEnv))"],
    ["of i.env)", "of Object.entries(i.exportedEnv))"],
    ["i.env.get(t)", "new Map(Object.entries(i.exportedEnv)).get(t)"],
  ],
  // What it says of python3 and its like is advice for those who bundle it.
  bash: [["return pu(t)?", "return false?"]],
};

const FILES = /\/just-bash\/dist\/bundle\/.*\.js$/;
const ENTRY = /\/just-bash\/dist\/bundle\/index\.js$/;

/** The start of each of just-bash's files. It works neither in CommonJS nor in a user's own bundle. */
const OWN_REQUIRE = 'import{createRequire} from"node:module";const require=createRequire(import.meta.url);';

/** An edit that makes the `import()` of a module fail, and so keeps the module out of the bundle. */
const leaveOut = (module) => [
  new RegExp(String.raw`import\("${module}"\)`, "g"),
  'Promise.reject(new Error("not available in this shell"))',
];

/**
 * Lets Belay extend the interpreter, which is how command policies run. The public interface has no way to keep a
 * shell's state, to put a builtin to a policy, or to stop a line between `a || b`. See src/workspace/shell/internals.ts.
 */
const INTERPRETER_HOOK = [
  ["new Nr(k,m).executeScript(", "new(this.interpreterFrom(Nr,$))(k,m).executeScript("],
  // This changes nothing. It checks that `$` is still the class of the errors that are thrown at a limit.
  [/exitCode:\$\.EXIT_CODE/g, "exitCode:$.EXIT_CODE"],
];

/** Every change to just-bash, for `patch`. The build and the tests both apply them. */
export const SHELL_PATCHES = [
  { name: "just-bash's require", file: FILES, edits: [[OWN_REQUIRE, ""]] },
  { name: "just-bash's interpreter", file: ENTRY, edits: INTERPRETER_HOOK },
  {
    name: "just-bash's commands that Belay does not offer",
    file: ENTRY,
    edits: [
      ...["python3", "sqlite3", "js-exec", "curl"].map((name) =>
        leaveOut(String.raw`\./chunks/${name}-\w+\.js`),
      ),
      leaveOut("guarded-fetch"),
    ],
  },
  {
    name: "just-bash's native compressors",
    file: FILES,
    mark: 'import("node-liblzma")',
    edits: ["node-liblzma", "@mongodb-js/zstd"].map(leaveOut),
  },
  ...Object.entries(COMMAND_EDITS).map(([name, edits]) => ({
    name: `just-bash's ${name}`,
    file: FILES,
    mark: MARKS[name] ?? `{name:"${name}",async execute(`,
    edits,
  })),
];
