services:
  api: { build: { run: "true" }, deploy: { tofu: infra } }
environments:
  production: {}
organisation: acme
product: shop
