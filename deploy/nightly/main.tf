# Each night Cloud Scheduler starts the driver, a Cloud Run job. It plans the run, has Dataflow execute it, and
# closes it. A retry is the same command, and so resumes.

terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.0"
    }
  }
}

provider "google" {
  project = var.project
  region  = var.region
}

locals {
  image = "${var.region}-docker.pkg.dev/${var.project}/${var.repository}/${var.image}"
  uri   = { for name, bucket in google_storage_bucket.bucket : name => "gs://${bucket.name}" }

  arguments = [
    "run",
    local.uri.inbox,
    "--references=${local.uri.references}/store",
    "--output=${local.uri.audit}/tables",
    "--evidence=${local.uri.evidence}/tables",
    "--runner=DataflowRunner",
    "--project=${var.project}",
    "--region=${var.region}",
    "--temp_location=${local.uri.staging}/temp",
    "--service_account_email=${google_service_account.identity["worker"].email}",
    "--subnetwork=regions/${var.region}/subnetworks/${var.subnetwork}",
    "--no_use_public_ips",
    "--sdk_container_image=${local.image}",
    "--sdk_location=container",
    "--machine_type=n2-standard-4",
    "--max_num_workers=${var.max_workers}",
    "--number_of_worker_harness_threads=1",
  ]
}

resource "google_cloud_run_v2_job" "driver" {
  name                = "inkaudit-nightly"
  location            = var.region
  deletion_protection = false

  template {
    template {
      service_account = google_service_account.identity["driver"].email
      timeout         = "${6 * 3600}s"
      max_retries     = 2

      containers {
        image   = local.image
        command = ["inkaudit"]
        args    = concat(local.arguments, var.run_arguments)

        resources {
          limits = { cpu = "4", memory = "8Gi" }
        }
      }
    }
  }
}

resource "google_cloud_scheduler_job" "nightly" {
  name      = "inkaudit-nightly"
  schedule  = var.schedule
  time_zone = var.time_zone

  retry_config {
    retry_count = 3
  }

  http_target {
    http_method = "POST"
    uri         = "https://run.googleapis.com/v2/${google_cloud_run_v2_job.driver.id}:run"

    oauth_token {
      service_account_email = google_service_account.identity["scheduler"].email
    }
  }
}

resource "google_monitoring_alert_policy" "failed" {
  display_name          = "inkaudit: the night failed or does not balance"
  combiner              = "OR"
  notification_channels = var.notification_channels

  conditions {
    display_name = "The driver's last try did not exit with 0"

    condition_threshold {
      comparison      = "COMPARISON_GT"
      threshold_value = 0
      duration        = "0s"
      filter = join(" AND ", [
        "resource.type = \"cloud_run_job\"",
        "resource.labels.job_name = \"${google_cloud_run_v2_job.driver.name}\"",
        "metric.type = \"run.googleapis.com/job/completed_execution_count\"",
        "metric.labels.result = \"failed\"",
      ])

      aggregations {
        alignment_period   = "300s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }
}

output "folders" {
  description = "The buckets, by their use."
  value       = local.uri
}
