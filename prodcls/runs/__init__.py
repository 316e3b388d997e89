"""What is stored: manifests, file names, migrations and atomic writes."""
