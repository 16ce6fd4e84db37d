echo "would deploy $BELAY_VERSION to $BELAY_ENVIRONMENT"
