// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell lines

// Lines that change files. None depends on the order in which a folder is read, and none names anything outside it.

import fc from "fast-check";

export const SMALL_TREE = [
  "mkdir -p d/e 'two words' void .dot",
  "printf 'one\\njunk\\nthree\\n' > a.txt; printf 'b1\\r\\nb2' > b.txt; printf 'caf\\351 junk\\n' > c.log; : > empty",
  "echo deep > d/e/f.txt; echo junk > d/g.log; echo other > d/a.txt; echo s > 'two words/s p.txt'; echo h > .hid; echo i > .dot/i",
  `echo '{"n":1,"list":[{"id":1,"v":0},{"id":2,"v":0}]}' > j.json`,
  "ln -s a.txt to-file; ln -s d to-folder; ln -s nowhere broken; touch -d 2020-01-01 b.txt d/g.log",
].join("; ");

const oneOf = (list) => fc.constantFrom(...list.split(" ¦ "));
const joined = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((words) => words.join(" "));

const name = oneOf(
  `a.txt ¦ b.txt ¦ c.log ¦ d ¦ d/ ¦ d/e ¦ d/. ¦ void ¦ 'two words' ¦ to-file ¦ to-folder ¦ broken ¦ new ¦ new/ ¦ a.txt/ ¦ no/such ¦ "$UNSET" ¦ d/../b.txt ¦ to-folder/g.log ¦ .`,
);
const glob = oneOf(
  "* ¦ */ ¦ *.txt ¦ */*.txt ¦ d/* ¦ .[a-z]* ¦ [!a]*.* ¦ ?.??? ¦ {a,b}.txt ¦ *.none ¦ '*' ¦ [[:lower:]].log ¦ */*/",
);
const names = fc.oneof(name, glob, joined(name, name));

const test = oneOf(
  "-name '*.txt' ¦ -name '[!.]*' ¦ -iname 'A*' ¦ -type f ¦ -type d ¦ -type l ¦ -empty ¦ -size -1 ¦ -size +5c ¦ -mtime +7 ¦ -newer b.txt -type f ¦ " +
    "-path './d/*' ¦ -regex '.*\\.\\(log\\|json\\)' ¦ -type f -exec grep -q junk {} \\;",
);
const tests = fc.oneof(
  test,
  joined(test, test),
  joined("! \\(", test, "\\)"),
  joined("\\(", test, "-o", test, "\\)"),
  joined(test, "-o", test),
);
const action = oneOf(
  "-delete ¦ -type f -exec rm {} + ¦ -type f -exec mv {} {}.bak \\; ¦ -type f -print0 | xargs -0 rm -f ¦ -type f -exec sed -i 1d {} \\; ¦ " +
    '-prune -exec rm -rf {} + ¦ -type f -execdir cp {} {}~ \\; ¦ -type f -print | while read -r f; do : > "$f"; done',
);

const script = oneOf(
  "s/junk/X/ ¦ '/junk/d' ¦ '1i\\top' ¦ '$a\\end' ¦ '2,$d' ¦ -n 2p ¦ 's/\\r$//' ¦ -E 's/(.)(.)/\\2\\1/g' ¦ 1q ¦ 'N;s/\\n/+/' ¦ '/e/c\\new' ¦ " +
    "y/abc/ABC/ ¦ 's/$/;/' ¦ '0,/e/s//E/' ¦ s/bad ¦ '1!G;h;$!d'",
);
const filter = oneOf(
  "'.n += 1' ¦ '(.list[] | select(.id == 2) | .v) = 5' ¦ 'del(.list[0])' ¦ '.list |= map(.id)' ¦ -S . ¦ -r '.n.x' ¦ '.list[].v //= 1' ¦ -c '.k = \" \"'",
);

export const changingLine = fc.oneof(
  joined(oneOf("rm ¦ rm -f ¦ rm -r ¦ rm -rf ¦ rm -d ¦ rmdir"), names),
  joined(oneOf("mv ¦ mv -n ¦ mv -f ¦ mv -T ¦ mv -b"), names, name),
  joined(oneOf("cp ¦ cp -r ¦ cp -n ¦ cp -a ¦ cp -rT ¦ cp -b"), names, name),
  joined(
    oneOf(
      "find . -mindepth 1 ¦ find d ¦ find . -maxdepth 1 -mindepth 1 ¦ find * ¦ find to-folder/ -mindepth 1",
    ),
    tests,
    action,
  ),
  joined(oneOf("sed -i ¦ sed -i.bak"), script, names),
  joined("jq", filter, oneOf("j.json > t && mv t j.json ¦ j.json > j.json ¦ < j.json | tee k.json")),
  joined(
    "for f in",
    glob,
    "; do",
    oneOf('mv "$f" "${f%.*}.x" ¦ cp "$f" d/e ¦ echo more >> "$f" ¦ [ -f "$f" ] && rm "$f"'),
    "; done",
  ),
  joined(
    oneOf(
      "touch ¦ mkdir ¦ mkdir -p ¦ ln -s a.txt ¦ ln -sfn void ¦ sort a.txt > ¦ cat d/a.txt .hid >> ¦ cat b.txt a.txt >> ¦ grep -v junk a.txt >> ¦ sort < a.txt > ¦ sort a.txt >> ¦ grep -v junk d/a.txt | tee",
    ),
    name,
  ),
  joined(
    oneOf(
      "{ cat a.txt; echo end; } ¦ (cd d; cat a.txt) ¦ { rm c.log; echo gone; } ¦ sh -c 'echo 1; echo 2 >> a.txt'",
    ),
    oneOf("> ¦ >> ¦ 2>&1 >"),
    name,
  ),
);
