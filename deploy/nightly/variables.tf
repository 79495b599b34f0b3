variable "project" {
  description = "The project that runs the job."
  type        = string
}

variable "data_project" {
  description = "The project of the buckets. Dataflow's worker role can read every bucket of its own project."
  type        = string

  validation {
    condition     = var.data_project != var.project
    error_message = "Keep the buckets in another project than the job, or its workers could write to the reference store."
  }
}

variable "region" {
  description = "Where the job runs and the data stays."
  type        = string
}

variable "bucket_prefix" {
  description = "Buckets are named PREFIX-inbox, -references, -audit, -evidence and -staging."
  type        = string
}

variable "repository" {
  description = "The Artifact Registry repository, in this project and region, that holds the image."
  type        = string
}

variable "image" {
  description = "The image's name in that repository, with its digest: inkaudit@sha256:..."
  type        = string

  validation {
    condition     = can(regex("@sha256:[0-9a-f]{64}$", var.image))
    error_message = "Name the image by its digest, so that the driver and every worker have the same weights."
  }
}

variable "subnetwork" {
  description = "A subnetwork of this project and region with Private Google Access. Workers get no public address."
  type        = string
}

variable "schedule" {
  description = "When to run, as a cron expression."
  type        = string
  default     = "0 1 * * *"
}

variable "time_zone" {
  description = "The time zone of the schedule."
  type        = string
  default     = "America/New_York"
}

variable "max_workers" {
  description = "The most machines that Dataflow may start, each with four cores."
  type        = number
  default     = 8
}

variable "run_arguments" {
  description = "More arguments for `inkaudit run`, such as --policy=gs://PREFIX-references/policy.toml."
  type        = list(string)
  default     = []
}

variable "notification_channels" {
  description = "Cloud Monitoring channels that are told when a night fails or does not balance."
  type        = list(string)
}
