# Three identities, none with a key. The scheduler may start the driver, and the driver may start workers.
# Neither driver nor workers can change an input file or a specimen.

locals {
  bucket_roles = {
    inbox      = "roles/storage.objectViewer"
    references = "roles/storage.objectViewer"
    audit      = "roles/storage.objectUser"
    evidence   = "roles/storage.objectUser"
    staging    = "roles/storage.objectUser"
  }
}

resource "google_service_account" "identity" {
  for_each     = toset(["scheduler", "driver", "worker"])
  account_id   = "inkaudit-${each.key}"
  display_name = "inkaudit ${each.key}"
}

resource "google_storage_bucket" "bucket" {
  for_each                    = local.bucket_roles
  project                     = var.data_project
  name                        = "${var.bucket_prefix}-${each.key}"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  # `inkaudit erase` must not leave a specimen or a thumbnail that can be restored.
  soft_delete_policy {
    retention_duration_seconds = contains(["inbox", "audit"], each.key) ? 7 * 24 * 3600 : 0
  }

  dynamic "lifecycle_rule" {
    for_each = each.key == "staging" ? [7] : []
    content {
      action {
        type = "Delete"
      }
      condition {
        age = lifecycle_rule.value
      }
    }
  }
}

resource "google_storage_bucket_iam_member" "access" {
  for_each = {
    for pair in setproduct(["driver", "worker"], keys(local.bucket_roles)) : join("-", pair) => pair
  }
  member = google_service_account.identity[each.value[0]].member
  bucket = google_storage_bucket.bucket[each.value[1]].name
  role   = local.bucket_roles[each.value[1]]
}

# Beam and Dataflow look at the staging bucket itself, not only at its objects.
resource "google_storage_bucket_iam_member" "sees_staging" {
  for_each = toset(["driver", "worker"])
  member   = google_service_account.identity[each.key].member
  bucket   = google_storage_bucket.bucket["staging"].name
  role     = "roles/storage.legacyBucketReader"
}

resource "google_project_iam_member" "dataflow" {
  for_each = { driver = "roles/dataflow.developer", worker = "roles/dataflow.worker" }
  project  = var.project
  member   = google_service_account.identity[each.key].member
  role     = each.value
}

resource "google_service_account_iam_member" "driver_starts_workers" {
  member             = google_service_account.identity["driver"].member
  service_account_id = google_service_account.identity["worker"].name
  role               = "roles/iam.serviceAccountUser"
}

resource "google_artifact_registry_repository_iam_member" "worker_pulls_image" {
  member     = google_service_account.identity["worker"].member
  location   = var.region
  repository = var.repository
  role       = "roles/artifactregistry.reader"
}

resource "google_cloud_run_v2_job_iam_member" "scheduler_starts_driver" {
  member   = google_service_account.identity["scheduler"].member
  location = var.region
  name     = google_cloud_run_v2_job.driver.name
  role     = "roles/run.invoker"
}
