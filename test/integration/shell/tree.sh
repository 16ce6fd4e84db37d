# The files that the lines read. Both shells run this in an empty folder.
mkdir -p src/lib/util docs 'my dir' logs old/a old/b vendor/pkg void .git/hooks
printf '%s\n' 'one 1 red' 'two 22 green' 'one 1 red' '' 'three 333 blue' '# comment' '  indented line  ' 'Four 4.5 Red' > file
printf '%s\n' pear apple fig apple Banana cherry > fruit.txt
printf '%s\n' apple cherry fig kiwi > left
printf '%s\n' apple date fig lime > right
printf '%s\n' 10 9 -3 100 2.5 9 > nums
printf '%s\n' id,name,team,pay 1,ann,red,1200.5 2,bob,blue,80 '3,cy,red,990' 4,di,blue,1500 > staff.csv
printf 'k\tv\tnote\na\t1\t\nb\t\tx y\n' > table.tsv
printf '%s\n' root:x:0:0:root:/root:/bin/bash ann:x:1000:1000:Ann:/home/ann:/bin/zsh nobody:x:65534:65534::/:/bin/false > passwd
printf '%s\n' '[main]' 'host = example.org' 'port=8080' '' '; note' '[extra]' 'debug=true' > app.ini
printf '%s\n' '2024-05-01 09:00:01 INFO up in 12ms' '2024-05-01 09:10:00 ERROR disk full in 340ms' '2024-05-02 10:00:00 WARN slow in 1200ms' '2024-05-02 11:30:09 ERROR lost 198.51.100.7 in 5ms' > logs/app.log
printf '%s\n' 'older entry' > logs/app.log.1
echo '{"name":"demo","version":"1.2.3","deps":{"b":"^2","a":"~1"},"items":[{"id":1,"ok":true,"tags":["x"]},{"id":2,"ok":false,"tags":[]}]}' > data.json
printf '%s\n' '{"n":1,"s":" a "}' '{"n":2,"s":""}' > rows.jsonl
printf '%s\n' '#include <stdio.h>' '// TODO: args' 'int main(void) {' '  return add(1, 2);' '}' > src/main.c
printf '%s\n' 'int add(int a, int b) {' '	return a + b; /* FIXME */' '}' > src/lib/add.c
echo 'int add(int, int);' > src/lib/add.h
printf '%s\n' 'def f(x):' '    return x  # todo' > src/lib/util/f.py
printf '%s\n' '# Title' '' 'Some <b>bold</b> text, see http://example.org/a?b=1.' '' '## Part' 'end' > docs/README.md
echo spaced > 'my dir/a file.txt'
echo same > old/a/same; echo same > old/b/same; echo x > old/a/differs; echo y > old/b/differs; echo only > old/a/only
echo 'TODO vendored' > vendor/pkg/index.js
echo hook > .git/hooks/pre; echo 'KEY=1' > .hidden
printf 'a\r\nb\r\n' > dos.txt; printf 'no\nend' > open.txt; : > empty
echo 'naïve café 日本' > utf8.txt
printf 'PNG\0\1\2\377\n' > blob.bin
seq 3000 > long.txt
printf '#!/bin/sh\necho "ran $1"\n' > run.sh; chmod 755 run.sh
ln -s fruit.txt link; ln -s src/lib shortcut
find . ! -type l -exec touch -d '2020-02-03 04:05:06' {} +
touch -d '2023-06-07 08:09:10' logs/app.log
