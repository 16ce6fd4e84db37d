// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell lines

import { gzipSync } from "node:zlib";
import { CLISpec, IOResult, RAMResource } from "belay";
import { expect, test } from "vitest";
import { complaint, open, output } from "./contract.ts";

const REGION = new CLISpec({
  name: "region",
  rest: { type: "str" },
  fn: ({ env }) => new IOResult({ stdout: `${env.REGION ?? "none"}\n` }),
});

function shell() {
  const workspace = open({ "/workspace": new RAMResource() });
  workspace.registerCli("region", REGION);
  return workspace;
}

// Each output is that of Bash with the GNU tools.
test.each([
  [
    "set -e; f() { false; echo in; }; f || echo or; ! { false; echo not; false; }; echo end",
    "in\nnot\nend\n",
  ],
  ["(set -e; f() { false; echo in; }; true && f; echo after); echo $?", "1\n"],
  ["export REGION=eu; timeout 9 region; echo a | xargs region; find . -exec region ';'", "eu\neu\neu\n"],
  ["env REGION=eu region; REGION=us timeout 9 region; REGION=no; timeout 9 region", "eu\nus\nnone\n"],
  ["A=1; env | grep -c ^A=; printenv A; env -i B=2 printenv", "0\nB=2\n"],
  ["seq 3 > f; name=f; count() { wc -l < $name; }; echo $(( $(count; name=g) + 1 )) $name", "4 f\n"],
  ["echo é | cat /dev/stdin; echo a | while read l; do echo $l; done < /dev/stdin", "é\na\n"],
  ["printf 'a b\\n  é\\n' | xargs -I{} echo '[{}]'", "[a b]\n[é]\n"],
  [`echo "'a b' c\\\\ d" | xargs -P4 -n1 echo`, "a b\nc d\n"],
  [
    "printf 'a b\\nc\\n' | xargs -L1 echo -n; printf \"it's\\0\" | xargs -0; : | xargs -r echo no",
    "a bcit's\n",
  ],
  ["echo a | xargs false; echo $?; echo a b | xargs -n1 nope 2>/dev/null; echo $?", "123\n127\n"],
  ["printf '\\xff' > f; echo f f | xargs -n1 cat | od -An -tx1", " ff ff\n"],
  ["echo a > f; sed -i.bak s/a/é/ f; cat f f.bak", "é\na\n"],
  [
    String.raw`echo ab cd | sed -E 's/(\w+) (\w+)/\u\1 \U\2\E! \L\uXY C:\\Users\\new/'`,
    "Ab CD! Xy c:\\users\\new\n",
  ],
  ["seq 2 > a; seq 2 3 > b; awk 'NR==FNR {seen[$0]; next} $0 in seen' a b", "2\n"],
  ["printf 'a\\nb\\na\\n' | awk 'seen[$0]++ == 0 && n == 0 {print} END {print length(seen)}'", "a\nb\n2\n"],
  ["awk 'function keys(a, k) {for (k in a) print k} BEGIN {x[7] = 1; keys(x)}'", "7\n"],
  [String.raw`jq -nr '["Zoë", "a\\b", 1, null] | @csv, @tsv'`, '"Zoë","a\\b",1,\nZoë\ta\\\\b\t1\t\n'],
  [String.raw`printf '\377\0a\303\251' | tr a b | tr -d '\000' | base64`, "/2LDqQ==\n"],
  [
    String.raw`printf 'aé\0' | tr -d '\200-\377' | tr '\0' '\377' | base64; echo é | tr '\n' '\134'`,
    "Yf8=\né\\",
  ],
  [String.raw`printf 'b\376\na\377\n' | sort | base64`, "Yf8KYv4K\n"],
  ["mkdir d; echo hi > d/a; grep -rn hi", "d/a:1:hi\n"],
  [
    "mkdir d; echo hi > d/a; grep -r hi d nope 2>err; echo $?; cat err",
    "d/a:hi\n2\ngrep: nope: No such file or directory\n",
  ],
  [
    "mkdir d; echo hi > d/a; rg -l hi d nope 2>err; echo $?; cat err; rg -q hi d nope 2>err; echo $?",
    "d/a\n2\nrg: nope: No such file or directory\n0\n",
  ],
  ["mkdir sub; touch file; rm -r */; rm -rf '' file/; ls", "file\n"],
  ["echo old > x; echo new > y; find . -type f -exec grep -q old {} ';' -delete; ls", "y\n"],
  ["touch x .y; find . -name '[!.]*' -exec mv {} {}.0 ';'; ls -A", ".y\nx.0\n"],
  ["touch -d '47 hours ago' x; touch -d '49 hours ago' y; find . -type f -mtime +1", "./y\n"],
  ["touch x; { mv x sub/; rm x > sub/log; } 2>/dev/null; ls", "x\n"],
  [
    `echo '[{"k":1},{"k":2}]' | jq -c '(.[] | select(.k > 1).k) = 0'; jq -n '"a" - 1' 2>/dev/null; echo $?`,
    '[{"k":1},{"k":0}]\n5\n',
  ],
  [String.raw`echo abab > f; sed -i -E -e '1i\first' -e 's/(ab)\1/2/' f; cat f`, "first\n2\n"],
  ["echo 1.2 | awk -F. -v OFS=- '{print $2, $1}' | cut -d: -f2 | tail -c +2", "-1\n"],
  ["printf 'b\\nC\\n' | sort | rg .", "C\nb\n"],
  [
    "mkdir a b; echo x > b/f; grep -rIsl --color=never x .; diff -r a b; grep --nope x 2>/dev/null; echo $?",
    "./b/f\nOnly in b: f\n2\n",
  ],
  ["declare -A n=([k]=4); i=k; (trap 'echo left' EXIT; echo $(( ${n[$i]:-0} * 2 )))", "8\nleft\n"],
  [
    "echo 'scale=2; 2^70; 1/3' | bc; date -d '2024-01-31 +1 month' +%F",
    "1180591620717411303424\n.33\n2024-03-02\n",
  ],
  [
    "seq 2 > n; while read x; do awk -v x=$x 'BEGIN { print x }'; done < n; { sed 1q; tac; } < n",
    "1\n2\n1\n2\n",
  ],
  [
    "echo 'define f(n) { if (n) return n * f(n - 1); return 1 }; for (i = 3; i < 5; i++) f(i)' | bc",
    "6\n24\n",
  ],
  ["echo YWJjZA | base64 -d 2> /dev/null; echo $?", "abcd1\n"],
  ["echo 'a: [1, {b: c}]' | yq '.a[1]'", "b: c\n"],
  [
    String.raw`d=$(printf '\376'); echo a,b | cut -d, -f1,2 --output-delimiter=$d > f; od -An -tx1 f; cut -d$d -f2 f; join -t$d -o 2.2 f f`,
    " 61 fe 62 0a\nb\nb\n",
  ],
  [
    "seq 2 > a; seq 3 > b; p() { diff -u -L $1 -L $2 $3 $4; }; no=/dev/null; { p $no f $no a; p f f a b; p $no g $no a; p g $no a $no; p a $no a $no; p $no a $no b; } > /tmp/p; patch -s < /tmp/p; ls; cat a f",
    "a\nb\nf\n1\n2\n3\n1\n2\n3\n",
  ],
  [
    "echo 'N = 2' > lib.py; echo 'import lib, sys; print(lib.N * input(), sys.argv)' > m.py; echo x | python3 m.py -y; python3 - <<< 'open(\"o\", \"w\").write(__name__)'; cat o",
    "xx ['m.py', '-y']\n__main__",
  ],
  ["echo 2 | js -e 'print(std.in.readAsString() * scriptArgs[1])' 3", "6\n"],
])("%s", async (line, expected) => {
  expect(await output(shell(), line)).toBe(expected);
});

test.each([
  ["echo : > s; chmod +x s; ./s", "its mount's mode is not exec"],
  ["tail -f log", "tail: unsupported option '-f'"],
  ["find . -used 1 -delete", "unsupported predicate"],
  ["echo a > a; echo b 1<> a", "is not supported"],
  ["echo a > a; cat a >> a", "cat: a: input file is output file"],
  ["mkdir d; chmod g+s d", "set-ID and sticky bits are not supported"],
  ["echo 'define f(x) { return f(x) }; f(1)' | bc", "calls nest over 10000 deep"],
  ["pushd -n /tmp", "-n is not supported"],
  ["echo a > a; zip -q z a; unzip z", "a exists"],
  ["seq 2 > a; seq 3 > b; { diff -u a /dev/null; diff -u -L a -L a a b; } > p; patch < p", "can't find file"],
  [`echo "it's" | xargs`, "xargs: unmatched quote in it's"],
  ["echo a | xargs -n0", "xargs: invalid number '0'"],
  ["python3 -c '1 / 0'", 'last):\n  File "<string>", line 1, in <module>'],
])("%s is refused, with the cause", async (line, message) => {
  expect(await complaint(shell(), line)).toContain(message);
});

test("zcat -f and zgrep read a whole file, however its resource cuts it", async () => {
  const files = { "/plain": Buffer.from("a\nb\n"), "/packed": gzipSync("c\n") };
  const resource = {
    kind: "trickle",
    list: async () => Object.keys(files).map((path) => ({ name: path.slice(1), kind: "file" })),
    read: async (path) => files[path],
    async *readStream(path) {
      for (const byte of files[path]) yield* [Buffer.of(byte), Buffer.of()];
    },
  };
  const line = "zcat -f plain packed; zgrep -h . plain packed";
  expect(await output(open({ "/workspace": resource }), line)).toBe("a\nb\nc\na\nb\nc\n");
});
