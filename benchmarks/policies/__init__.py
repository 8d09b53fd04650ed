"""Headway as a policy's reward, and as its judge."""
