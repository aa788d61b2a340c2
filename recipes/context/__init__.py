"""Trains the context network: python -m recipes.context"""
