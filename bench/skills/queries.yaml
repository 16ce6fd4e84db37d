# Model-labelled: a model wrote each query, and named the one skill that it asks for.
# The skills are those of corpus.yaml and the bundled ones.
task:
  fill out this tax form pdf: pdf-forms
  get the table on page 3 of the report into csv: pdf-extract
  make an excel budget with totals: spreadsheets
  add a column to the users table without downtime: schema-migration
  this query takes ten seconds: tune-sql
  my pod keeps restarting: kubernetes-triage
  our docker image is 2 GB: dockerfile
  the CI workflow is slow: github-actions
  certificate expires tomorrow: tls-certificates
  add sign in with Google: oauth-login
  set up monthly subscriptions: stripe-billing
  translate the UI into German: localisation
  test the checkout page in a browser: browser-tests
  remove duplicate rows from a csv: clean-data
  write up last night's incident: postmortem
  review my pull request: code-review
  the rebase stopped with conflicts: resolve-conflicts
  this test only fails in CI: fix-flaky-test
  publish version 2.0 to npm: release
  move from React 18 to 19: upgrade-dependencies
  add a subcommand to our CLI: author-cli
  deploy the api to staging: deploy-service
  why does this throw a null pointer exception: debug
  add unit tests for the parser: write-tests
  memory keeps growing: profile
paraphrase:
  I need something to show at Monday's keynote talk: slide-decks
  shrink these photos: resize-images
  cut the first minute off a movie clip: transcode-video
  what was said in this podcast episode: transcribe-audio
  somebody dropped the orders table and we need yesterday's copy: restore-backup
  our Amazon bill doubled: cloud-costs
  point the domain at a new server: dns-records
  I pushed a password by accident: rotate-secrets
  one customer hammers us with too many calls: rate-limits
  charge a customer's credit card: stripe-billing
  can blind people use our site: accessibility
  looks broken on phones: responsive-css
  nobody finds us on Google: seo
  crawl a shop for its prices: scrape-sites
  visualise revenue as a graph: plot-charts
  is the new variant significantly better than the control: ab-tests
  predict which customers will churn: train-classifier
  everything is down, what now: incident-response
  wake me when the error count spikes: alerts
  a colleague joins the team next week: onboarding
  a user wants us to forget everything about them: privacy-requests
  get it onto iPhones: app-store
  run this every night at three: cron-jobs
  could a hacker break in: security-review
  two people edited the same lines: resolve-conflicts
term:
  CrashLoopBackOff: kubernetes-triage
  openpyxl: spreadsheets
  DKIM: dns-records
  PKCE: oauth-login
  DataLoader N+1: graphql-resolvers
  MJML: email-templates
  SBOM: licence-check
  fastlane TestFlight: app-store
  consumer lag: kafka-consumers
  values.yaml: helm-charts
  EXPLAIN ANALYZE: tune-sql
  ADR: decision-records
  cache stampede: redis-caching
  idempotency keys: rest-design
  git bisect: debug
