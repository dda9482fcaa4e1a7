"""What acts after training, by kind. Only the kind `module` needs torch."""
