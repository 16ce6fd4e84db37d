# Skills that a team might have, as `name: [description, body]`. A model wrote them for this benchmark.
pdf-forms:
  [
    Fill in and flatten PDF forms. Use for fillable fields in a PDF.,
    List the AcroForm fields with pypdf. Set each value and flatten the page.,
  ]
pdf-extract:
  [Extract text and tables from PDF files., Try pdfplumber first. For scanned pages run OCR with tesseract.]
spreadsheets:
  [
    Create and edit Excel workbooks with formulas and charts.,
    Use openpyxl. Keep formulas live and recalculate with LibreOffice. Pivot tables need a template.,
  ]
slide-decks:
  [
    Build PowerPoint presentations from an outline.,
    Use python-pptx with the master layouts. One idea to a slide. Add speaker notes.,
  ]
word-documents:
  [Write and redline Word documents., Unzip the docx and edit its XML. Keep tracked changes and comments.]
resize-images:
  [
    "Resize, crop and compress images for the web.",
    Use ImageMagick or sharp. Emit WebP and AVIF thumbnails and strip EXIF data.,
  ]
transcode-video:
  [
    Convert and trim video files with ffmpeg.,
    Copy streams where you can. Use H.264 with a CRF of 23. Burn in subtitles last.,
  ]
transcribe-audio:
  [
    Turn speech recordings into text with timestamps.,
    Resample to 16 kHz mono and run Whisper. Label the speakers.,
  ]
schema-migration:
  [
    Change a database schema without downtime.,
    Expand then contract. Add nullable columns and backfill in batches. Create indexes concurrently.,
  ]
tune-sql:
  [
    Speed up slow SQL queries.,
    Read EXPLAIN ANALYZE. Look for sequential scans and bad row estimates. Add a covering index.,
  ]
restore-backup:
  [
    Restore a PostgreSQL database from a backup.,
    Fetch the base backup and replay WAL to a point in time. Verify row counts.,
  ]
redis-caching:
  [
    Add a Redis cache in front of an expensive call.,
    Choose keys and a TTL. Guard against a stampede. Invalidate on write.,
  ]
kafka-consumers:
  [
    Write and operate Kafka consumers.,
    Commit offsets after processing. Watch consumer lag and rebalances. Send poison messages to a dead letter topic.,
  ]
dockerfile:
  [
    Write small and reproducible Dockerfiles.,
    Use a multi-stage build. Order layers for the cache. Run as a non-root user.,
  ]
kubernetes-triage:
  [
    Diagnose Kubernetes pods that will not start or keep restarting.,
    Describe the pod and read its events. Check for CrashLoopBackOff and OOMKilled and failing probes.,
  ]
helm-charts:
  [Package an application as a Helm chart., Template the manifests and document values.yaml. Run helm lint.]
terraform-modules:
  [
    Write reusable Terraform modules.,
    Keep variables typed and outputs few. Use moved blocks and import existing resources into state.,
  ]
cloud-costs:
  [
    Find and cut waste in AWS spending.,
    Group Cost Explorer by tag. Delete idle volumes and NAT gateways. Buy savings plans last.,
  ]
github-actions:
  [
    Write and speed up GitHub Actions workflows.,
    Cache dependencies and use a matrix. Pin actions by hash. Cancel superseded runs.,
  ]
tls-certificates:
  [Issue and renew TLS certificates., Use ACME with certbot. Serve the full chain and alert before expiry.]
dns-records:
  [Change DNS records safely., Lower the TTL first. Check with dig. Set SPF and DKIM and DMARC for mail.]
rotate-secrets:
  [
    Rotate a leaked or ageing credential.,
    Issue the new key and deploy it before revoking the old. Purge it from git history.,
  ]
oauth-login:
  [
    Add OAuth and OpenID Connect sign-in to a web application.,
    Use the code flow with PKCE. Validate state and nonce. Store refresh tokens on the server.,
  ]
rate-limits:
  [Protect an API with rate limits., Use a token bucket for each client. Answer 429 with Retry-After.]
rest-design:
  [
    Design consistent REST endpoints and their OpenAPI description.,
    Name resources with nouns. Paginate with cursors. Make retries safe with idempotency keys.,
  ]
graphql-resolvers:
  [Write GraphQL schemas and resolvers., Batch with DataLoader to avoid N+1 queries. Limit depth.]
stripe-billing:
  [
    Take payments and subscriptions with Stripe.,
    Use Checkout. Verify webhook signatures. Handle proration and refunds and failed invoices.,
  ]
email-templates:
  [
    Build transactional emails that render everywhere.,
    Write MJML and inline the CSS. Test in Outlook and in dark mode.,
  ]
accessibility:
  [
    Audit a web page against WCAG.,
    Run axe. Check keyboard focus and contrast and ARIA labels with a screen reader.,
  ]
localisation:
  [
    Translate an application's interface into other languages.,
    Extract strings to ICU messages. Handle plurals and right-to-left layouts.,
  ]
react-components:
  [
    Write React components and hooks in our style.,
    Keep state low. Avoid effects for derived data. Memoise only after measuring re-renders.,
  ]
responsive-css:
  [
    Lay out pages for any screen size with CSS.,
    Start from the narrowest viewport. Use grid and flexbox and container queries.,
  ]
browser-tests:
  [
    Drive a web application end to end with Playwright.,
    Select by role. Never sleep. Keep traces and screenshots on failure.,
  ]
seo:
  [
    Improve how pages rank in search engines.,
    Write titles and meta descriptions. Publish a sitemap and canonical links.,
  ]
scrape-sites:
  [
    Collect structured data from websites.,
    Respect robots.txt. Parse with BeautifulSoup and throttle requests.,
  ]
clean-data:
  [Clean messy CSV data with pandas., Fix types and encodings. Drop duplicates and impute missing values.]
plot-charts:
  [Draw clear charts from data., Use matplotlib. Label axes with units and pick a colour-blind palette.]
ab-tests:
  [
    Design and analyse A/B experiments.,
    Fix the sample size by a power analysis. Report confidence intervals and do not peek at p-values.,
  ]
train-classifier:
  [
    Train and evaluate a machine learning classifier.,
    Split before preprocessing. Cross-validate and watch for overfitting and leakage.,
  ]
incident-response:
  [
    Coordinate the response to a production outage.,
    Name a commander. Mitigate first. Update the status page every half hour.,
  ]
postmortem:
  [
    Write a blameless report after an incident.,
    Give a timeline and contributing causes. Each action item has an owner.,
  ]
alerts:
  [
    Define metrics and alerts with Prometheus.,
    Alert on symptoms and SLO burn rate. Link each alert to a runbook and a Grafana dashboard.,
  ]
feature-flags:
  [
    Roll out a change gradually behind a feature flag.,
    Start at one percent. Keep a kill switch. Remove the flag afterwards.,
  ]
commit-messages:
  [
    Write commit messages in our convention.,
    Use the imperative and a Conventional Commits prefix. Say why in the body.,
  ]
decision-records: [Record an architecture decision., Write an ADR with context and options and consequences.]
onboarding:
  [
    Set up a new engineer's laptop and accounts.,
    Install the toolchain. Request VPN access. Ship a first change on day one.,
  ]
licence-check:
  [
    Check that dependencies' licences allow our use.,
    Generate an SBOM. Flag GPL and AGPL and keep the notices.,
  ]
privacy-requests:
  [
    Handle GDPR requests to export or erase personal data.,
    Verify the requester. Cover backups and processors. Answer within a month.,
  ]
app-store:
  [
    Submit an iOS app to the App Store.,
    Sign with the provisioning profile. Upload to TestFlight with fastlane.,
  ]
cron-jobs:
  [Schedule recurring jobs., Write the crontab line in UTC. Lock against overlap and send a heartbeat.]
