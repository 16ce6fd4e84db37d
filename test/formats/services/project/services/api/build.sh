mkdir dist && cp app.txt dist && echo "built $BELAY_VERSION"
