"""What people see: terminal output, full screens and pages."""
