"""From fitted parts to an image. Each module holds the steps of one part of the runtime."""
