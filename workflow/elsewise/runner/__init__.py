"""The workflow's machinery: reads the config, decides by receipts which jobs are due, and runs a job's stage."""
