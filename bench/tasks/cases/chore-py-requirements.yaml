kind: chore
language: py
prompt: Combine the requirements.txt files under services/ into one requirements.txt at the top level, sorted, with no duplicates. Keep the originals and don't install anything.
files:
  services/api/requirements.txt: |
    requests==2.31.0
    flask==3.0.0
  services/api/app.py: |
    print("api")
  services/mailer/requirements.txt: |
    jinja2==3.1.2
    requests==2.31.0
  services/worker/requirements.txt: |
    redis==5.0.1
    celery==5.3.4
    jinja2==3.1.2
check: |
  from pathlib import Path
  wanted = ["celery==5.3.4", "flask==3.0.0", "jinja2==3.1.2", "redis==5.0.1", "requests==2.31.0"]
  assert Path("requirements.txt").read_text().split() == wanted
  assert [len(path.read_text().split()) for path in sorted(Path("services").glob("*/requirements.txt"))] == [2, 2, 3]
solution:
  - run: sort -u services/*/requirements.txt > requirements.txt
