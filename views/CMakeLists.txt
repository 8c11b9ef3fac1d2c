set(qt Qt6::Widgets Qt6::Svg)

circlet_precompiled(circlet_qt_headers
    HEADERS ${CIRCLET_COMMON_HEADERS} <QAbstractItemModel> <QAction> <QApplication> <QBoxLayout> <QComboBox>
            <QHeaderView> <QKeyEvent> <QLabel> <QLineEdit> <QMainWindow> <QMenu> <QPainter> <QPointer>
            <QPushButton> <QTimer> <QToolButton> <QTreeView> <QWidget>
    LINKS fmt::fmt ${qt}
    OPTIONS ${CIRCLET_LIGHT_OPTIMIZATION})

circlet_glob(sources *.cpp *.h)
add_library(circlet_views STATIC ${sources})
target_link_libraries(circlet_views PUBLIC circlet_recipes circlet_reports ${qt})
circlet_qt_target(circlet_views)

# Icons are at :/icons/NAME.svg and the theme at :/themes/.
circlet_glob(assets "${PROJECT_SOURCE_DIR}/resources/icons/*" "${PROJECT_SOURCE_DIR}/resources/themes/*")
qt_add_resources(circlet_views assets PREFIX "/" BASE "${PROJECT_SOURCE_DIR}/resources" FILES ${assets})
