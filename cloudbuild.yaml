# Checks, tests, builds and plans. It applies only with _APPLY=true, and pushes an image only with _IMAGE.
# See docs/deployment.md.

substitutions:
  # The root module, with its terraform.tfvars. Empty for no plan.
  _ROOT: infra/examples/gke
  _STATE_BUCKET: ''
  _APPLY: 'false'
  # The image's repository. Its tag is the chart's appVersion.
  _IMAGE: ''

steps:
  - id: install
    name: node:24
    script: npm ci

  - id: lint
    name: node:24
    script: npm run lint

  - id: typecheck
    name: node:24
    script: npm run typecheck

  - id: test
    name: node:24
    script: npm test

  - id: build
    name: node:24
    script: npm run build

  - id: image
    name: gcr.io/cloud-builders/docker:latest
    # The Containerfile's COPY --chmod needs BuildKit.
    env: ['IMAGE=$_IMAGE', 'DOCKER_BUILDKIT=1']
    script: |
      set -eu
      [ -n "$IMAGE" ] || exit 0
      tag="$IMAGE:$(sed -n 's/^appVersion: //p' infra/chart/Chart.yaml)"
      docker build --file Containerfile --tag "$tag" .
      docker push "$tag"

  - id: test-module
    name: hashicorp/terraform:1.15
    script: |
      set -eu
      terraform -chdir=infra fmt -check -recursive
      terraform -chdir=infra init -backend=false -input=false
      terraform -chdir=infra validate
      terraform -chdir=infra test

  - id: plan
    name: hashicorp/terraform:1.15
    env: ['ROOT=$_ROOT', 'STATE_BUCKET=$_STATE_BUCKET', 'TF_VAR_project_id=$PROJECT_ID']
    script: |
      set -eu
      [ -n "$ROOT" ] || exit 0
      : "${STATE_BUCKET:?Set _STATE_BUCKET: a state kept in the build would be lost with it.}"
      printf 'terraform {\n  backend "gcs" {}\n}\n' > "$ROOT/backend_override.tf"
      terraform -chdir="$ROOT" init -input=false -backend-config="bucket=$STATE_BUCKET" -backend-config=prefix=kube-reclaim
      terraform -chdir="$ROOT" plan -input=false -out=build.tfplan

  - id: apply
    name: hashicorp/terraform:1.15
    env: ['ROOT=$_ROOT', 'APPLY=$_APPLY']
    script: |
      set -eu
      if [ "$APPLY" = true ]; then
        terraform -chdir="$ROOT" apply -input=false build.tfplan
      else
        echo 'Planned only. Set _APPLY=true to apply.'
      fi

timeout: 7200s

options:
  # A build under an account of your own must say where its logs go.
  logging: CLOUD_LOGGING_ONLY
