"""What a seat sees beside the artifact: its purpose, related code, and what the seat looks up."""
