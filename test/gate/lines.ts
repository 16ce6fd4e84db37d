// Real command lines, by what they do. They are only ever analysed, never run.

import { lines } from "./judge.ts";

export const READS = lines`
  ls -la
  ls -la .env* && test -f .env
  pwd; whoami; date -u +%Y-%m-%d
  date -d 2024-01-31 +%s
  cat README.md | head -20
  /usr/bin/wc -l src/*.ts
  cat src/{a,b}.ts
  tail -n 50 log.txt 2>/dev/null || echo none >&2
  grep -rn ".env" src --include='*.ts' | cut -d: -f1 | sort | uniq -c | sort -rn
  rg -n --glob '!dist' 'TODO|FIXME' "$HOME/notes"
  rg TODO *.ts
  fd -e ts
  journalctl -u web -n 50 --no-pager; top -bn1; man 1 ls; node --help; npm run; docker compose config
  grep -r --exclude=.env --exclude-dir .ssh x .
  rg --glob=*.ts x
  kubectl get deploy -n production -ojson
  find . -name "$name"; git log --grep "$word"; grep -e "$word" a
  find . -name '*.pem' -not -path './node_modules/*'
  find "$PWD" -type f -exec grep -l TODO {} +
  find . -name '*.json' -exec sed -n 1,5p {} \;
  find . -print0 | xargs -0 wc -l
  git ls-files | xargs -I{} head -1 {}
  diff <(sort a) <(sort b)
  sort <(ls) | uniq -f 1
  xxd -l 64 a.bin
  echo "on $(git branch --show-current)" $((1 + 2))
  printf '%s\n' "$name"
  cat <<'EOF'⏎$(rm -rf x)⏎EOF
  jq -r '.scripts | keys[]' package.json
  jq .env config.json
  yq '.jobs' ci.yml
  for f in src/*.ts; do echo "$f"; wc -l "$f"; done
  for d in */; do (cd "$d" && git status -s); done
  while IFS= read -r line; do echo "$line"; done < list.txt
  if [ -f "$f" ] && [ "$a" = "$b" ]; then cat "$f"; fi
  [[ -d src ]] && ls src
  FILE=a.txt; cat $FILE
  export NO_COLOR=1; set -euo pipefail; ls
  cd src && git status
  command -v node; which python3; node -v; python3 --version
  timeout 5 nice -n 10 cat a
  time env LC_ALL=C sort a
  bash -c 'ls | wc -l'
  env | sort
  ps aux | grep node; lsof -i :3000; pgrep -f vite; ss -ltnp; df -h; du -sh .
  tar -tzf a.tgz; unzip -l a.zip; gzip -dc a.gz; zcat b.gz
  sed -n '10,20p' a.ts
  sed -n '/^## Usage/,/^## /p' README.md
  sed -n '/start/,/end/{/end/!p;}' a
  sed -E 's/[0-9]+/N/g; s|/usr/[^/]*|x|; /^$/d' a
  sed -e 's/a\/b/c/' -e '$d' a
  sed 's/[[:space:]]*$//;10q' a
  sed 's/[^/]*$//' a
  awk '{print $1}' a
  awk -F: -v n=3 'NR>1 && $3 >= n || /x|y/ {print $1 " -> " $2}' a
  awk '{sum += $1} END {print sum / NR}' a
  awk '{printf "%s|%s\n", $1, $2} NR > 9 {exit}' a
  git --no-pager log --oneline -20 --author="$USER"
  git -C src diff HEAD~1 --stat -- '*.ts'
  git -c color.ui=false show HEAD:src/a.ts
  GIT_PAGER=cat git log -SfOo @{u}..HEAD
  git diff --ours
  git branch -vv --sort=-committerdate
  git branch -r --contains abc123
  git branch --list 'feature/*'
  git tag --sort=-v:refname -l 'v*'
  git stash list; git stash show -p stash@{0}
  git remote -v; git remote show origin; git ls-remote --heads origin
  git config user.email; git config --global --list
  git reflog -10; git worktree list; git submodule status; git symbolic-ref --short HEAD
  git clean -nd; git apply --check a.patch; git check-ignore .env
  gh pr view 12 --json title; gh pr diff 12; gh run list -L 5; gh issue list --search "is:open"
  gh api repos/acme/shop/pulls --jq '.[].title'
  docker ps -a; docker logs --tail 20 web; docker compose -f dev.yml ps; docker image ls
  kubectl -n shop get pods -o wide; kubectl describe pod web; kubectl logs web --since=1h
  kubectl get secrets; kubectl config current-context; helm list -A
  npm ls --depth=0; npm view zod version; npm outdated; npm audit; pip list; go env GOPATH
  systemctl --user status web; crontab -l
  belay permissions check 'belay trust'; belay docs trust
  # only a comment
`;

export const WRITES = lines`
  echo x > a.txt
  echo x >> a.txt
  ls &> a.txt
  ls >& a.txt
  ls >| a.txt
  cat <> a.txt
  > a.txt
  { ls; } > a.txt
  for f in a; do ls; done > a.txt
  cat <<EOF > a.txt⏎hello⏎EOF
  ls | tee a.txt
  echo $(touch a)
  echo "´touch a´"
  cat <<EOF⏎$(touch a)⏎EOF
  cat <<< "$(touch a)"
  cat <(touch a)
  diff a <(tee b)
  echo ＄{x:-$(touch a)}
  x=$(touch a)
  case $(touch a) in *) ;; esac
  [[ -n $(touch a) ]]
  ls⏎touch a
  ls & touch a
  ! touch a
  timeout 5 touch a
  sh -c 'echo x > a'
  eval 'touch a'
  ls | xargs touch
  find . -exec touch {} \;
  find . -fprint a
  sort -o a b
  sort -ruo a b
  sort --out=a b
  sort {-o,a} b
  sort $'\x2do' a b
  uniq a b
  uniq -c -- -a -b
  xxd -r a b
  xxd -l -l a b
  sed -i s/a/b/ a
  sed -ni p a
  sed --in-place=.bak s/a/b/ a
  yq -i '.a = 1' a.yml
  tree -o a
  date -s tomorrow
  hostname other
  git diff --output=a
  git stash list --output=a
  git branch topic
  git branch -v topic
  git branch -d topic
  git tag v1
  git tag --sort=x v1
  git config user.name Ada
  git config --unset user.name
  git remote add up x
  git stash
  git apply --stat --apply a.patch
  git add . && git commit -m x
  npm test
  {touch,a}
`;

export const DESTROYS = lines`
  rm a
  /bin/rm -rf build
  \rm a
  r""m a
  sudo -Eu root rm a
  ls | xargs -0n 1 rm
  find . -name '*.log' -delete
  find . {-delete,}
  find . -exec rm {} +
  ls; unknown-tool; truncate -s0 a
  git reset --hard
  git clean -fd
  git clean -e -n -f
  git checkout -- .
  git push --force
  git branch -D topic
  git stash drop
  git reflog expire --all
  kubectl -n shop delete pod web
  docker system prune
  terraform destroy
  bash <<EOF⏎rm a⏎EOF
`;

export const UNKNOWN = lines`
  ./ls
  /tmp/ls
  /bin/../tmp/ls
  l? a
  $CMD a
  "$(echo ls)"
  ls 'unclosed
  echo $(ls
  python3 -c 'print(1)'
  node a.js
  source a.sh
  cat a.sh | sh
  curl https://example.com
  sudo ls
  nohup ls
  env -S 'ls -l'
  env -C /etc ls
  time -o a ls
  timeout 5 a=/../x ls
  zsh -c ls
  bash -lc ls
  bash -c "ls $x"
  sh -c '[[ a > b ]]'
  ls() { cat; }; ls
  alias ls=x
  trap ls EXIT
  PATH=. ls
  export PATH=.; ls
  export PATH
  read PATH
  for PATH in .; do ls; done
  LD_PRELOAD=x.so ls
  GIT_EXTERNAL_DIFF=x git diff
  PAGER=x git log
  : ＄{CDPATH:=..}
  ls {PATH}>/dev/null
  printf -v PATH .
  printf %n PATH
  printf "$format" PATH
  echo $((x))
  echo ＄{!x}
  echo ＄{x@P}
  echo ＄{a[x]}
  [[ $x -eq 1 ]]
  [ -v "$x" ]
  [ "$a" "$b" ]
  [ $x ]
  echo x > $TARGET
  echo x > ~root/a
  cd $DIR && echo x > a
  cat < /dev/tcp/localhost/9
  find . $ARGS
  find .$ARGS
  find . "$@"
  find . ~-
  find . -exec cat "$x" -delete -exec true \;
  find . {"-delete",}
  ls | xargs sort
  ls | xargs -I{} sh -c 'echo {}'
  ls | xargs -I ls ls
  find . -exec sh -c 'echo {}' \;
  find . -exec {} \;
  sort --compress-program=x a
  rg --pre x a
  fd -x touch
  sed 'w a' b
  sed 's/a/b/w c' d
  sed 's/a/b/e' c
  sed -n '1e touch a' b
  sed -n '1{p;w a⏎}' b
  sed -e p -e 'w a' b
  sed --expression='w a' b
  sed -f a.sed b
  sed "s/a/$x/" b
  awk '{print > "a"}' b
  awk '{print $1 | "sh"}' b
  awk '{printf("%s;", $1) >> "a"}' b
  awk '{print /"/ > "a"; print /"/}' b
  awk 'BEGIN {system("x")}'
  awk 'BEGIN {"x" | getline}'
  awk -f a.awk b
  awk -i inplace 1 b
  awk "{print $x}" b
  git -c core.pager=x log
  git -c alias.x='!y' x
  git --exec-path=. status
  git grep -O x
  git diff --ext-diff
  git log $ARGS
  ls | xargs git log --grep
  cd 'a -delete' && find $PWD
  nice -- -x/tool ls
  npm audit "f$x"
  git log -m "$x"
  find . -name -name "$x"
  git ls-remote --upload-pack=x .
  git symbolic-ref HEAD refs/heads/x
  git submodule foreach ls
  git bisect run ls
  gh api -X POST repos/a/b/issues
  gh api repos/a/b/issues -f title=x
  gh pr checkout 1
  gh pr view --web
  docker run alpine ls
  docker -H other ps
  kubectl get pods --kubeconfig=x
  kubectl apply -f a.yml
  kubectl config use-context x
  kubectl cluster-info dump --output-directory=x
  npm audit fix
  npm install
  npm run deploy
  npm test --prefix /other
  go env -w GOFLAGS=x
  tar -xf a.tar
  tar -tf a.tar --to-command=x
  gzip a
  journalctl --vacuum-time=1s
  man -P x ls
  docker compose config -o a
`;
