"""What record, query, context, forget and purge mean. A `View` reads as one caller, and a `Transaction` writes."""
