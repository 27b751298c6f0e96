"""All that is worked out from records: ratings, statistics, analysis and exports."""
