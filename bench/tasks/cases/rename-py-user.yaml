kind: rename
language: py
prompt: rename get_user in store.py to find_user and update the callers. Leave get_user_count as it is.
files:
  store.py: |
    USERS = {1: {"name": "Ada", "admin": True}, 2: {"name": "Bo", "admin": False}}


    def get_user(user_id):
        return USERS.get(user_id)


    def get_user_count():
        return len(USERS)
  greeting.py: |
    import store


    def greet(user_id):
        user = store.get_user(user_id)
        return f"Hello, {user['name']}" if user else "Hello, stranger"
  access.py: |
    from store import get_user, get_user_count


    def is_admin(user_id):
        user = get_user(user_id)
        return bool(user and user["admin"])


    def has_seats(limit):
        return get_user_count() < limit
check: |
  import pathlib, re
  import access, greeting, store
  assert store.find_user(2)["name"] == "Bo" and store.get_user_count() == 2
  assert [greeting.greet(1), greeting.greet(9)] == ["Hello, Ada", "Hello, stranger"]
  assert access.is_admin(1) and not access.is_admin(2) and access.has_seats(3)
  for name in ["access", "greeting", "store"]:
      assert not re.search(r"\bget_user\b", pathlib.Path(f"{name}.py").read_text())
solution:
  - { file: store.py, replace: get_user(, with: find_user( }
  - { file: greeting.py, replace: get_user(, with: find_user( }
  - { file: access.py, replace: get_user(, with: find_user( }
  - { file: access.py, replace: "get_user,", with: "find_user," }
